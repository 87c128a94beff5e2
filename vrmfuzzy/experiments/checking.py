"""Comparison of stored and recomputed metrics. The tolerances admit another CPU, but not another formula."""

import json
from collections.abc import Iterator
from math import isclose
from pathlib import Path
from typing import TypeGuard

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.values import JsonValue, MetricsDict

RELATIVE_TOLERANCE = 1e-3  # Far above the solver's noise, and far below the effect of a changed formula.
INTERVAL_WIDTH_TOLERANCE = 0.02  # A near tie in one draw's tuning may select other parameters.
MEAN_ERROR_TOLERANCE = 1e-4  # One test point may change class in a study with hardly any errors.
# The keys are those of metrics.json.
ABSOLUTE_TOLERANCES = {
    **dict.fromkeys(["error", "balanced_accuracy"], 1e-3),  # Ten of 10,000 test points may change class.
    **dict.fromkeys(["wins", "ties", "losses"], 0.02),  # Four of 200 draws may be near ties.
    "p": 0.02,  # A p-value moves with the bounds of its interval.
}


def read_metrics(directory: Path) -> MetricsDict:
    """Read metrics.json from `directory`. Raise InputError if it is missing or corrupt."""
    path = directory / "metrics.json"
    if not path.is_file():
        raise InputError(f"there are no stored metrics at {path}. Run the config first.")
    try:
        metrics = json.loads(path.read_text("utf-8-sig"))
    except ValueError, RecursionError:
        metrics = None
    if not isinstance(metrics, dict):
        raise InputError(f"{path} is damaged. Restore it, or run the config again.")
    return metrics


def compare_metrics(stored: MetricsDict, current: MetricsDict) -> list[str]:
    """Return a message for each value that changed by more than its tolerance.

    The KKT violation (the key "residual") is rounding noise, and is left to `list_convergence_warnings`.
    """
    min_tolerance = MEAN_ERROR_TOLERANCE if current.get("metric") == "error" else 0.0

    def iter_changes(old: JsonValue, new: JsonValue, path: tuple[str, ...], abs_tol: float) -> Iterator[str]:
        if isinstance(old, list) and isinstance(new, list):
            old, new = ({str(index): item for index, item in enumerate(items, 1)} for items in (old, new))
        if isinstance(old, dict) and isinstance(new, dict):
            if _is_number(new.get("low")) and _is_number(new.get("high")):
                abs_tol = max(min_tolerance, INTERVAL_WIDTH_TOLERANCE * (new["high"] - new["low"]))
            for key in old | new:
                pair = old.get(key, "absent"), new.get(key, "absent")
                if not (key == "residual" and _is_number(pair[1])):
                    yield from iter_changes(*pair, (*path, key), ABSOLUTE_TOLERANCES.get(key, abs_tol))
        elif _is_number(old) and _is_number(new):
            if not isclose(old, new, rel_tol=RELATIVE_TOLERANCE, abs_tol=abs_tol):
                yield f"{'.'.join(path)}: was {old}, now {new}"
        elif old != new:
            old, new = ("present" if isinstance(value, dict | list) else value for value in (old, new))
            yield f"{'.'.join(path)}: was {old}, now {new}"

    return list(iter_changes(stored, current, (), 0.0))


def _is_number(value: object) -> TypeGuard[float]:
    """Return whether `value` is a number that converts to a finite float."""
    return isinstance(value, int | float) and abs(value) < 1e308


def list_convergence_warnings(metrics: MetricsDict) -> list[str]:
    """Return one message for each model whose KKT violation exceeds its `tol` in any setting."""
    messages = {
        name: f"{name}: KKT violation {record['residual']:g} is above tol {record['tol']:g}"
        for setting in metrics.get("settings", [metrics])
        for name, record in setting["models"].items()
        if record.get("residual", 0) > record.get("tol", 0)
    }
    return [f"{line} (not converged). Lower C, or raise tol or max_iter." for line in messages.values()]
