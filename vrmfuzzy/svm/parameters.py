"""Constraints on estimator parameters. Experiment configs are validated with the same constraints."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError, format_suggestion
from vrmfuzzy.neighbors.radius_rules import BUILTIN_RADIUS_RULES
from vrmfuzzy.preprocessing.target_range import parse_target_range
from vrmfuzzy.solvers.path import SOLVERS
from vrmfuzzy.tables.schema.error_bar import ERROR_LITERAL_HINT


@dataclass(frozen=True)
class ParameterConstraint:
    """The accepted values of a parameter.

    Attributes
    ----------
    description : str
        What `predicate` accepts, for the error message.
    predicate : callable
        The test for a value that is not one of `choices`.
    choices : tuple of str
        The accepted strings.
    is_optional : bool
        Whether None is accepted.
    """

    description: str = ""
    predicate: Callable[[object], bool] = lambda value: False
    choices: tuple[str, ...] = ()
    is_optional: bool = False

    def validate_value(self, name: str, value: object) -> None:
        """Raise an InputError that names the parameter and its accepted values, unless `value` is one."""
        is_valid = (isinstance(value, str) and value in self.choices) or self.predicate(value)
        if not (is_valid or (value is None and self.is_optional)):
            accepted = filter(None, [self.description, *map(repr, self.choices), "None" * self.is_optional])
            hint = format_suggestion(value, self.choices) if isinstance(value, str) else ""
            raise InputError(f"{name} must be {' or '.join(accepted)}; got {reprlib.repr(value)}.{hint}")


def _is_boolean(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_integer(value: object) -> TypeGuard[int]:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def _is_number(value: object) -> TypeGuard[float]:
    return (isinstance(value, float | np.floating) or _is_integer(value)) and bool(-1e300 < value < 1e300)


def _is_positive(value: object) -> bool:
    return _is_number(value) and 1 / limits.MAX_MAGNITUDE**2 <= value <= limits.MAX_MAGNITUDE**2


def _is_non_negative(value: object) -> bool:
    return _is_number(value) and value >= 0


def _is_weight_map(value: object) -> bool:
    return isinstance(value, Mapping) and all(map(_is_non_negative, value.values()))


def _is_column_map(value: object) -> bool:
    return isinstance(value, Mapping) and all(
        isinstance(column, str) or _is_integer(column) for pair in value.items() for column in pair
    )


PARAMETER_CONSTRAINTS = {
    "C": ParameterConstraint("a positive number", _is_positive, ("scale", "radius_margin")),
    "epsilon": ParameterConstraint("a number, 0 or more", _is_non_negative, ("scale",)),
    "kernel": ParameterConstraint(choices=("rbf", "laplacian")),
    "gamma": ParameterConstraint("a positive number", _is_positive, ("scale", "auto")),
    "vicinity": ParameterConstraint(choices=("soft", "hard")),
    "radius": ParameterConstraint("a function of X and y", callable, BUILTIN_RADIUS_RULES),
    "rho": ParameterConstraint("a positive number", _is_positive, ("auto",)),
    "n_neighbors": ParameterConstraint(
        f"an integer from 1 to {limits.MAX_NEIGHBORS}",
        lambda k: _is_integer(k) and 1 <= k <= limits.MAX_NEIGHBORS,
    ),
    "fuzzifier": ParameterConstraint("a number above 1", lambda value: _is_number(value) and value > 1),
    "standardize": ParameterConstraint("true or false", _is_boolean),
    "remove_outliers": ParameterConstraint("true or false", _is_boolean),
    "target_range": ParameterConstraint(
        "(low, high) or 'LOW:HIGH' with low below high, where an open end is None or empty,",
        lambda value: parse_target_range(value) is not None,
        ("auto",),
    ),
    "error_columns": ParameterConstraint(
        f"a mapping from feature to error column, by name or index (or to {ERROR_LITERAL_HINT})",
        _is_column_map,
        is_optional=True,
    ),
    "limit_columns": ParameterConstraint(
        "a mapping from feature to flag column, by name or index", _is_column_map, is_optional=True
    ),
    "error_model": ParameterConstraint(choices=("posterior", "direct")),
    "solver": ParameterConstraint(choices=tuple(SOLVERS)),
    "tol": ParameterConstraint("a positive number", _is_positive),
    "max_iter": ParameterConstraint(
        "a positive integer", lambda n: _is_integer(n) and 0 < n < 2**63, is_optional=True
    ),
    "class_weight": ParameterConstraint(
        "a mapping from class to a weight of 0 or more", _is_weight_map, ("balanced",), is_optional=True
    ),
    "n_jobs": ParameterConstraint("a nonzero integer", lambda n: _is_integer(n) and n != 0, is_optional=True),
    "random_state": ParameterConstraint(
        "an integer from 0 to 2**32 - 1",
        lambda seed: isinstance(seed, np.random.RandomState) or (_is_integer(seed) and 0 <= seed < 2**32),
        is_optional=True,
    ),
}


def check_parameters(parameters: Mapping[str, object], *, is_classification: bool) -> None:
    """Raise an InputError that names the first invalid parameter, its accepted values and its value."""
    for name, value in parameters.items():
        PARAMETER_CONSTRAINTS[name].validate_value(name, value)
    if not is_classification and parameters.get("C") == "radius_margin":
        raise InputError(
            "C must be a positive number or 'scale' for regression; got 'radius_margin', "
            "which bounds the error of a classifier only."
        )
