"""The terminal summary of a completed experiment."""

from textwrap import fill

from rich import box
from rich.table import Table

from vrmfuzzy._utils.formatting import TextTable
from vrmfuzzy.cli.terminal import escape_control_chars, print_stderr, print_stdout, stdout
from vrmfuzzy.experiments.checking import list_convergence_warnings
from vrmfuzzy.experiments.config.loading import Config
from vrmfuzzy.experiments.report import formatting
from vrmfuzzy.experiments.runner import CompletedRun

_MAX_LINES, _MAX_TABLE_ROWS = 12, 40  # a list or a table then fits on one screen; the files are complete


def print_run_summary(config: Config, run: CompletedRun) -> None:
    """Print the metrics, claims, warnings and output files of `run`."""
    metrics = run.result.metrics
    print_stdout(config.title, "bold")
    if run.result.reused_trial_count:
        print_stderr(f"Resumed: {run.result.reused_trial_count:,} trials were done already.")
    if config.is_study:
        _print_table(formatting.build_means_table(metrics, config.metric_names[:1]))
        intervals = ", with 95% intervals" * formatting.has_intervals(metrics)
        best_model = formatting.describe_best_model(metrics)
        print_stdout(f"Means of {formatting.format_draw_count(metrics)}{intervals}. {best_model}")
        for line in formatting.describe_duplicate_draws(metrics):
            print_stdout(line, "yellow")
        if tables := formatting.build_cross_dataset_tables(metrics):
            for table in tables:
                _print_table(table)
            print_stdout(formatting.ACROSS_DATASETS_NOTE)
        for claim, setting, measured, effect, bound, verdict in formatting.build_claims_table(metrics).rows:
            if claim:
                print_stdout(f"Claim: {claim}")
            location = f" at {setting}" if setting else ""
            print_stdout(f"  {verdict}{location}: {measured}; effect {effect}, needs {bound}")
    elif config.model_names:
        _print_table(formatting.build_single_run_table(metrics, config.metric_names))
    for line in list_convergence_warnings(metrics):
        print_stderr(f"Warning: {line}", "yellow")
    for line in run.result.failures:
        print_stderr(f"Error: {line}", "red")
    if run.metric_changes:
        print_stdout("This run changed the stored metrics:", "yellow")
        print_indented_lines(run.metric_changes)
    print_stdout(f"Wrote {run.output_directory}: {', '.join(run.written_files)}")
    if run.stale_files:
        print_stdout(f"Left from an earlier run: {', '.join(run.stale_files)}")
    print_stdout()


def print_indented_lines(lines: list[str]) -> None:
    """Print the first `_MAX_LINES` of `lines`, and the number of remaining ones."""
    for line in lines[:_MAX_LINES]:
        print_stdout(f"  {line}")
    if len(lines) > _MAX_LINES:
        print_stdout(f"  and {len(lines) - _MAX_LINES:,} more")


def _print_table(text: TextTable) -> None:
    """Print the first `_MAX_TABLE_ROWS` rows, with each header wrapped to the width of its cells."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, name in enumerate(text.header):
        width = max(1, *(len(row[index]) for row in text.rows))
        table.add_column(escape_control_chars(fill(name, width, break_long_words=False)), overflow="fold")
    for row in text.rows[:_MAX_TABLE_ROWS]:
        table.add_row(*map(escape_control_chars, row))
    stdout.print(table)
    if len(text.rows) > _MAX_TABLE_ROWS:
        print_stdout(f"and {len(text.rows) - _MAX_TABLE_ROWS:,} more rows, in report.html")
