"""The commands that run experiment configs. Each imports the numerical libraries only when it runs."""

import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from vrmfuzzy.cli import table_options
from vrmfuzzy.cli.terminal import print_stderr, print_stdout, show_progress
from vrmfuzzy.exceptions import FitError
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions

if TYPE_CHECKING:
    from vrmfuzzy.experiments.config.loading import Config

RESULTS_DIRECTORY = Path("results")

ConfigsArgument = Annotated[list[Path], Argument(metavar="CONFIG...", help="YAML files.", show_default=False)]
OutOption = Annotated[Path, Option(metavar="DIR", help="Each run writes to a subdirectory of this.")]
ResultsOption = Annotated[Path, Option(metavar="DIR", help="The stored results.")]
JobsOption = Annotated[int | None, Option(min=1, max=1024, metavar="N", help="Cores to use. Default: all.")]
SchedulerOption = Annotated[str | None, Option(metavar="ADDRESS", help="Run studies on this Dask cluster.")]
PluginsOption = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE.py", help="Run this file, so configs can use its code. Repeatable."),
]


def run_experiments(
    configs: ConfigsArgument,
    out: OutOption = RESULTS_DIRECTORY,
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a key, as in model.rho=0.25. Repeatable."),
    ] = None,
    plugins: PluginsOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Run experiments, and write their metrics and figures. An interrupted study resumes."""
    from vrmfuzzy.experiments.config.loading import load_configs

    _run_configs(load_configs(configs, overrides or (), plugins or ()), out, jobs, scheduler)


def check_experiments(
    configs: ConfigsArgument,
    against: ResultsOption = RESULTS_DIRECTORY,
    plugins: PluginsOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Rerun experiments, and compare their metrics with the stored ones, which are not modified."""
    from vrmfuzzy.cli.results import print_indented_lines
    from vrmfuzzy.experiments import runner
    from vrmfuzzy.experiments.config.loading import load_configs
    from vrmfuzzy.experiments.running.dispatch import WorkerOptions

    passed = True
    for config in load_configs(configs, (), plugins or ()):
        with show_progress():
            problems = runner.check_experiment(config, against, WorkerOptions(jobs, scheduler))
        print_stdout(f"{config.name}: {'FAILED' if problems else 'ok'}", "red" if problems else None)
        print_indented_lines(problems)
        passed &= not problems
    raise Exit(0 if passed else 1)


@table_options.add_table_options
def compare_models(
    table: table_options.TableArgument,
    reading: ReadOptions,
    columns: ColumnOptions,
    out: OutOption = RESULTS_DIRECTORY,
    repeats: Annotated[int, Option(min=2, metavar="N", help="Number of random splits.")] = 10,
    train_rows: Annotated[
        int | None, Option(min=2, metavar="N", help="Rows to train on. Default: 80%, up to 1,000.")
    ] = None,
    balanced: table_options.BalancedOption = False,
    target_range: table_options.TargetRangeOption = "auto",
    keep_outliers: table_options.KeepOutliersOption = False,
    dependence: table_options.DependenceOption = DependenceMode.auto,
    seed: table_options.SeedOption = 0,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Compare vrmfuzzy with a tuned SVM, a random forest, a linear model and a baseline on a table."""
    from vrmfuzzy.experiments.config.comparison import build_comparison_config

    build_config = partial(build_comparison_config, seed=seed, balanced=balanced, dependence=dependence)
    config = build_config(
        table,
        reading,
        columns,
        repeats=repeats,
        train_rows=train_rows,
        target_range=target_range,
        remove_outliers=not keep_outliers,
    )
    print_stderr(config.options.description)
    _run_configs([config], out, jobs, scheduler)


def summarize_results(
    configs: ConfigsArgument, results: ResultsOption = RESULTS_DIRECTORY, plugins: PluginsOption = None
) -> None:
    """Write DIR/README.md: the figures and verdicts of configs that have been run."""
    from vrmfuzzy.experiments.config.loading import load_configs
    from vrmfuzzy.experiments.report.pages import write_summary

    print_stdout(f"Wrote {write_summary(load_configs(configs, (), plugins or ()), results)}")


def init_directory(directory: Annotated[Path, Argument(metavar="DIR", help="Created if missing.")]) -> None:
    """Write the paper's configs, the tutorial and the example data. Files that you changed are kept."""
    from vrmfuzzy.experiments.config.examples import write_examples

    written_paths, kept_paths = write_examples(directory)
    for path in kept_paths:
        print_stdout(f"Kept your {path}")
    print_stdout(f"Wrote {len(written_paths)} files to {directory}. Next:")
    print_stdout(f"  cd {shlex.quote(str(directory))} && vrm run configs/fig1.yaml")


def _run_configs(configs: list[Config], directory: Path, jobs: int | None, scheduler: str | None) -> None:
    """Run every config into `directory`, even after one fails, and exit with status 1 if any failed."""
    from vrmfuzzy.cli.results import print_run_summary
    from vrmfuzzy.experiments import runner
    from vrmfuzzy.experiments.running.dispatch import WorkerOptions

    for config in configs:
        runner.check_destination(config, directory)
    passed = True
    for config in configs:
        for note in config.notes:
            print_stderr(note, "dim")
        try:
            with show_progress():
                run = runner.run_experiment(config, directory, WorkerOptions(jobs, scheduler))
        except FitError as error:
            print_stderr(f"Error: {error}", "red")
            passed = False
        except KeyboardInterrupt:
            print_stderr("Interrupted." + " The same command resumes this study." * config.is_study)
            raise
        else:
            print_run_summary(config, run)
            passed &= not run.result.failures
    raise Exit(0 if passed else 1)
