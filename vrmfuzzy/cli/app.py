"""The `vrm` entry point. Commands import numerical libraries only when they run, so that `--help` is fast."""

import io
import os
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from vrmfuzzy import __version__
from vrmfuzzy._utils.process import reduce_gc_frequency
from vrmfuzzy._utils.termination import exit_on_termination
from vrmfuzzy.cli import experiments, fit, inspect, predict, show
from vrmfuzzy.cli.terminal import format_flag, print_stderr, print_stdout
from vrmfuzzy.exceptions import FitError, InputError, format_message

_CONTEXT_SETTINGS = {"help_option_names": ["--help", "-h"]}

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, context_settings=_CONTEXT_SETTINGS)
app.command("inspect")(inspect.inspect_table)
app.command("fit")(fit.fit_model)
app.command("predict")(predict.write_predictions)
app.command("show")(show.show_model)
app.command("run")(experiments.run_experiments)
app.command("check")(experiments.check_experiments)
app.command("compare")(experiments.compare_models)
app.command("summarize")(experiments.summarize_results)
app.command("init")(experiments.init_directory)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        print_stdout(f"vrmfuzzy {__version__}")
        raise typer.Exit


_VERSION_OPTION = typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)


@app.callback()
def _declare_global_options(version: Annotated[bool, _VERSION_OPTION] = False) -> None:
    """Vicinal risk minimization: SVMs for small, sparse, noisy tables."""


def main() -> None:
    """Run `vrm`. The exit status is 0 on success, 1 if a check or a fit failed, and 2 for invalid input.

    After a signal, it is 128 plus the signal's number.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may not encode every column name
    reduce_gc_frequency()
    printed: set[str] = set()

    def show_warning(message: Warning | str, *args: object, **kwargs: object) -> None:
        line = " ".join(format_message(message, format_flag).split())
        if line not in printed:
            printed.add(line)
            print_stderr(f"Warning: {line}", "yellow")

    with exit_on_termination(), warnings.catch_warnings():
        warnings.showwarning = show_warning
        try:
            app(prog_name="vrm")
        except InputError as error:
            _exit_with_error(format_message(error, format_flag), 2)
        except FitError as error:
            _exit_with_error(str(error), 1)
        except MemoryError:
            _exit_with_error("Out of memory. Use fewer rows or columns.", 1)
        except OSError as error:
            _discard_unwritable_output()
            prefix = f"{error.filename}: " if error.filename else ""
            _exit_with_error(f"{prefix}{error.strerror or error}.", 2)


def _discard_unwritable_output() -> None:
    """Redirect a failing stdout to the null device, or the flush at exit would change the exit status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _exit_with_error(message: str, status: int) -> NoReturn:
    print_stderr(f"Error: {message}", "red")
    sys.exit(status)
