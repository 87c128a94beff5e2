"""Running a config into its output directory, and checking a config against its stored results."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from vrmfuzzy._utils.termination import defer_termination
from vrmfuzzy.exceptions import FitError, InputError
from vrmfuzzy.experiments.checking import compare_metrics, list_convergence_warnings, read_metrics
from vrmfuzzy.experiments.config.loading import Config
from vrmfuzzy.experiments.figures.saving import save_figure
from vrmfuzzy.experiments.ownership import add_checksum_header, find_user_files
from vrmfuzzy.experiments.report import csv_tables, latex, pages
from vrmfuzzy.experiments.report.trial_table import TrialTable, read_trials
from vrmfuzzy.experiments.running.checkpoint import CheckpointStore, open_checkpoint_store
from vrmfuzzy.experiments.running.dispatch import WorkerOptions, run_trials
from vrmfuzzy.experiments.running.interrupts import ignore_interrupts
from vrmfuzzy.experiments.running.provenance import compute_fingerprint, get_versions
from vrmfuzzy.experiments.running.trials import SingleRunResult, run_single_draw
from vrmfuzzy.experiments.values import MetricsDict, round_floats
from vrmfuzzy.tables.io.writer import check_output_path, write_csv

_FIGURE_FILES = ("figure.png", "figure.pdf")
_STUDY_FILES = ("trials.csv", "summary.csv", "summary.tex", "report.html")
# Staged files are renamed in this order. metrics.json is last, so it never describes older files.
OUTPUT_FILES = ("config.yaml", *_FIGURE_FILES, "points.csv", *_STUDY_FILES, "run.json", "metrics.json")


@dataclass(frozen=True)
class ExperimentResult:
    """The result of a study or a single run, before any file is written.

    Attributes
    ----------
    source : TrialTable or SingleRunResult
        The data behind the figure and the CSV files.
    metrics : dict
        The content of metrics.json.
    failures : list of str
        A message for each model that has failed trials.
    reused_trial_count : int
        The number of trials restored from an interrupted run.
    """

    source: TrialTable | SingleRunResult
    metrics: MetricsDict
    failures: list[str]
    reused_trial_count: int = 0


@dataclass(frozen=True)
class CompletedRun:
    """A result, and its effect on the output directory."""

    result: ExperimentResult
    output_directory: Path
    written_files: list[str]
    stale_files: list[str]  # Outputs of an earlier run that this run does not produce.
    metric_changes: list[str]  # Differences from the previously stored metrics.


def check_destination(config: Config, results_directory: Path) -> None:
    """Raise InputError if the run could not write its files, or would overwrite a user's file."""
    directory = results_directory / config.name
    if not directory.exists():
        return
    if not directory.is_dir():
        raise InputError(f"{directory} is a file, not a directory. Rename it, or give another --out.")
    for name in _list_output_files(config):
        check_output_path(directory / name, [config.path, *config.data_files])
    if paths := [str(directory / name) for name in find_user_files(directory, _list_output_files(config))]:
        raise InputError(
            f"This run would replace what vrm did not write, or was edited since: {', '.join(paths)}. "
            f"Rename {'them' if len(paths) > 1 else 'it'}, or give another --out."
        )


def _list_output_files(config: Config) -> list[str]:
    excluded = ("points.csv",) if config.is_study else _STUDY_FILES
    return [name for name in OUTPUT_FILES if name not in excluded]


def run_experiment(config: Config, results_directory: Path, workers: WorkerOptions) -> CompletedRun:
    """Run `config` and write its files. No existing file changes until every new file is complete."""
    start_time = perf_counter()
    directory, names = results_directory / config.name, _list_output_files(config)
    config_yaml = config.to_resolved_yaml(directory)
    check_destination(config, results_directory)
    directory.mkdir(parents=True, exist_ok=True)
    try:
        fingerprint = compute_fingerprint(config)
        with open_checkpoint_store(directory, fingerprint) as store, _stage_files(directory) as staging:
            result = _compute_result(config, store, workers)
            _write_outputs(config, result, staging, config_yaml)
            seconds, versions = round(perf_counter() - start_time, 2), get_versions() | config.plugins.digests
            run_info = {"seconds": seconds, "reused_trials": result.reused_trial_count, "versions": versions}
            _write_json(staging / "run.json", run_info)
            changes = []
            with suppress(InputError):  # There are no readable stored metrics.
                changes = compare_metrics(read_metrics(directory), result.metrics)
            check_destination(config, results_directory)  # A file may have been edited during the run.
            with defer_termination(), ignore_interrupts():
                for name in names:
                    (staging / name).replace(directory / name)
            store.is_resumable = bool(result.failures)
    finally:
        with suppress(OSError):
            directory.rmdir()  # This succeeds only if a failed first run left it empty.
    others = [name for name in OUTPUT_FILES if name not in names and (directory / name).exists()]
    stale_files = [name for name in others if name not in find_user_files(directory, others)]
    return CompletedRun(result, directory, names, stale_files, changes)


def check_experiment(config: Config, results_directory: Path, workers: WorkerOptions) -> list[str]:
    """Rerun `config` in a temporary directory. Return its failures, warnings and changed metrics."""
    try:
        stored = read_metrics(results_directory / config.name)
    except InputError as error:
        return [str(error)]
    try:
        with TemporaryDirectory() as directory, open_checkpoint_store(Path(directory), "") as store:
            result = _compute_result(config, store, workers)
    except FitError as error:
        return [str(error)]
    changes = compare_metrics(stored, result.metrics)
    return result.failures + list_convergence_warnings(result.metrics) + changes


def _compute_result(config: Config, store: CheckpointStore, workers: WorkerOptions) -> ExperimentResult:
    if not config.is_study:
        run = run_single_draw(config, workers.n_jobs)
        train, test = run.draw.train.target, run.draw.test.target
        dataset = {"train_rows": len(train), "test_rows": len(test), "test_target_mean": test.values.mean()}
        return ExperimentResult(run, {"dataset": round_floats(dataset), "models": run.records}, [])

    reused_count = run_trials(config, store, workers)
    trials = read_trials(config, store)
    failed = trials[trials["failure"].notna()]
    failures = [
        f"{name}: {len(rows):,} of its trials failed, first on draw {rows['draw'].iloc[0]}: "
        f"{rows['failure'].iloc[0]}"
        for name, rows in failed.groupby("model", sort=False)
    ]
    if len(failed) == len(trials):
        store.is_resumable = False
        raise FitError(f"{config.path}: every trial failed. {failures[0]}")
    study = TrialTable(config, trials)
    return ExperimentResult(study, study.compute_metrics(), failures, reused_count)


@contextmanager
def _stage_files(directory: Path) -> Iterator[Path]:
    """Yield a temporary subdirectory of `directory`. An OSError names the final path instead."""
    staging = directory / ".unfinished"
    # A killed run may have left it. The checkpoint store's lock rules out a concurrent run.
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        yield staging
    except OSError as error:
        error.filename = str(error.filename or directory).replace(str(staging), str(directory))
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _write_outputs(config: Config, result: ExperimentResult, directory: Path, config_yaml: str) -> None:
    source, metrics = result.source, result.metrics
    _write_json(directory / "metrics.json", metrics)
    _write_text(directory / "config.yaml", add_checksum_header(config_yaml, ".yaml"))
    save_figure(config, source, metrics, directory / "figure")
    if isinstance(source, SingleRunResult):
        write_csv(csv_tables.build_points_frame(source), directory / "points.csv")
        return
    write_csv(csv_tables.build_trials_frame(source), directory / "trials.csv")
    write_csv(csv_tables.build_summary_frame(metrics, config.metric_names), directory / "summary.csv")
    _write_text(directory / "summary.tex", add_checksum_header(latex.render_summary(config, metrics), ".tex"))
    png = (directory / "figure.png").read_bytes()
    html = pages.render_report(config, metrics, png, config_yaml, result.failures)
    _write_text(directory / "report.html", html)


def _write_json(path: Path, values: MetricsDict) -> None:
    _write_text(path, json.dumps(values, indent=1, ensure_ascii=False) + "\n")


def _write_text(path: Path, text: str) -> None:
    path.write_text(text, "utf-8", newline="\n")
