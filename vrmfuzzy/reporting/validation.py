"""Argument checks that `vrm fit` and `make_report` share. They run before the slow estimator imports."""

from vrmfuzzy.exceptions import InputError, Option
from vrmfuzzy.preprocessing.target_range import TargetRange, parse_target_range
from vrmfuzzy.tables.dataset import TrainingTable


def check_target_range(table: TrainingTable, target_range: TargetRange) -> None:
    """Raise an InputError unless `target_range` is "auto", or a valid range of a regression target."""
    if isinstance(target_range, str) and target_range == "auto":
        return
    if parse_target_range(target_range) is None:
        problem = f" must be LOW:HIGH with LOW below HIGH, such as 0:100 or '0:'; got {target_range!r}."
        raise InputError(Option("target_range"), problem)
    if table.target.task != "regression":
        problem = f" is for regression, but {table.target_name!r} is a classification target."
        raise InputError(Option("target_range"), problem)


def check_balanced(table: TrainingTable, balanced: bool) -> None:
    """Raise an InputError if `balanced` is set for a regression target."""
    if balanced and table.target.task == "regression":
        problem = f" is for classification, but {table.target_name!r} is a regression target."
        raise InputError(Option("balanced"), problem)
