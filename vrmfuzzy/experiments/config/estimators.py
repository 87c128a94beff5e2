"""The estimators that a config can name, with their config keys and the validation of their values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from vrmfuzzy.exceptions import InputError, format_suggestion
from vrmfuzzy.experiments import plugins
from vrmfuzzy.experiments.plugins import PluginRegistry, is_plugin_reference
from vrmfuzzy.experiments.values import ConfigMapping, JsonValue, as_list
from vrmfuzzy.svm.base import VicinalEstimator
from vrmfuzzy.svm.parameters import PARAMETER_CONSTRAINTS, ParameterConstraint, check_parameters

KERNEL_WIDTH_KEYS = ("gamma", "sigma2", "gamma_times_d")  # Three parameterizations of one value.
# Parameters that the runner sets, with the remedy to show if a config sets them.
RESERVED_PARAMETERS = {
    "n_jobs": "use the option --jobs",
    "random_state": "use the key seed",
    "error_columns": "give it under dataset",
    "limit_columns": "it follows from the table",
}
# Each alias names a module, its regressor and its classifier.
_ALIASES = {
    "vicinal": ("vrmfuzzy", "VicinalSVR", "VicinalSVC"),
    "auto": ("vrmfuzzy", "AutoVicinalSVR", "AutoVicinalSVC"),
    "random_forest": ("sklearn.ensemble", "RandomForestRegressor", "RandomForestClassifier"),
}
_SKLEARN_MODULES = [info.name for info in iter_modules(sklearn.__path__) if info.name in sklearn.__all__]
_VALID_NAMES = ParameterConstraint("a class such as sklearn.svm.SVC or 'mine:Model'", choices=tuple(_ALIASES))
_WIDTH_CONSTRAINT = ParameterConstraint("a positive number", PARAMETER_CONSTRAINTS["gamma"].predicate)
# The keys that a config accepts in addition to the estimator's parameters.
_BOOLEAN_KEYS = ("standardize", "standardize_target", "use_errors")
_EXTRA_CONSTRAINTS = dict.fromkeys(_BOOLEAN_KEYS, PARAMETER_CONSTRAINTS["standardize"])
_EXTRA_CONSTRAINTS |= dict.fromkeys(["sigma2", "gamma_times_d"], _WIDTH_CONSTRAINT)


@dataclass(frozen=True)
class EstimatorSpec:
    """The estimator that the key `estimator` names for one task.

    `name` is an alias, the dotted name of a scikit-learn class, or a plugin reference.
    """

    name: str
    is_classification: bool
    plugins: PluginRegistry

    @classmethod
    def from_name(cls, name: JsonValue, is_classification: bool, registry: PluginRegistry) -> EstimatorSpec:
        """Validate `name`. Raise InputError unless it names an estimator for the task."""
        if not (is_plugin_reference(name) or (isinstance(name, str) and name.startswith("sklearn."))):
            _VALID_NAMES.validate_value("estimator", name)
        spec = cls(str(name), is_classification, registry)
        _get_default_instance(spec)
        return spec

    @property
    def factory(self) -> Callable[..., BaseEstimator]:
        """The estimator's class, or the plugin function that builds it."""
        if self.name in _ALIASES:
            module, *class_names = _ALIASES[self.name]
            return getattr(import_module(module), class_names[self.is_classification])
        if is_plugin_reference(self.name):
            return self.plugins.resolve_callable(self.name)
        return _import_sklearn_estimator(self.name)

    @property
    def parameter_names(self) -> tuple[str, ...]:
        """The keyword parameters of `factory`."""
        return plugins.get_keyword_names(self.factory)

    @property
    def defaults(self) -> ConfigMapping:
        """The defaults to write into a resolved config.

        Those of third-party estimators are left out: they may not be serializable, and vary by version.
        """
        parameters = _get_default_instance(self).get_params() if self.name in ("vicinal", "auto") else {}
        values = {key: value for key, value in parameters.items() if key not in RESERVED_PARAMETERS}
        # An external scaler would corrupt error columns, so an estimator that takes them scales internally.
        values |= {"use_errors": True} if "error_columns" in self.parameter_names else {"standardize": False}
        if "standardize" in (*values, *self.parameter_names) and not self.is_classification:
            values["standardize_target"] = False
        return values

    @property
    def config_keys(self) -> list[str]:
        """The keys that are valid in a model with this estimator."""
        names = [name for name in self.parameter_names if name not in RESERVED_PARAMETERS]
        return list(dict.fromkeys([*self.defaults, *names, *(KERNEL_WIDTH_KEYS if "gamma" in names else ())]))

    def validate_value(self, key: str, value: JsonValue) -> None:
        """Validate a value or a tuning grid. `key` is in `config_keys`, or an option of the radius rule."""
        if value == []:
            raise InputError("a list of values to tune over may not be empty.")
        for candidate in map(self.plugins.resolve_reference, as_list(value)):
            if key in _EXTRA_CONSTRAINTS:
                _EXTRA_CONSTRAINTS[key].validate_value(key, candidate)
            elif key in PARAMETER_CONSTRAINTS and isinstance(_get_default_instance(self), VicinalEstimator):
                check_parameters({key: candidate}, is_classification=self.is_classification)
            elif key in self.parameter_names:
                with plugins.wrap_plugin_errors():
                    _validate_sklearn_params(self.factory(**{key: candidate}))
            if key == "C" and isinstance(value, list) and isinstance(candidate, str):
                raise InputError(f"a list of C values to tune over holds only numbers; got {candidate!r}.")

    def list_radius_rule_options(self, values: ConfigMapping) -> list[str]:
        """Return the parameters after X and y of the plugin rules in `values["radius"]`, as config keys."""
        options: list[str] = []
        rules = as_list(values.get("radius")) if "radius" in self.parameter_names else []
        for reference in map(str, filter(is_plugin_reference, rules)):
            rule = self.plugins.resolve_callable(reference)
            plugins.check_signature(reference, rule, ["X", "y"], [*values, "random_state"])
            options += plugins.get_keyword_names(rule, 2)
        return [option for option in options if option not in RESERVED_PARAMETERS]


@cache
def _get_default_instance(spec: EstimatorSpec) -> BaseEstimator:
    """Return the estimator with its default parameters. Raise InputError unless it suits the task."""
    plugins.check_signature(spec.name, spec.factory, [], [])
    with plugins.wrap_plugin_errors():
        instance = spec.factory()
    if not isinstance(instance, BaseEstimator) or not all(hasattr(instance, m) for m in ("fit", "predict")):
        expected = "a subclass of scikit-learn's BaseEstimator, with `fit` and `predict`"
        raise InputError(f"{spec.name} must give {expected}; got a {type(instance).__name__}.")
    if isinstance(instance, RegressorMixin if spec.is_classification else ClassifierMixin):
        kind = "classifier" if spec.is_classification else "regressor"
        raise InputError(f"the dataset's target needs a {kind}, and {spec.name} is not a {kind}.")
    return instance


@cache
def _import_sklearn_estimator(name: str) -> type[BaseEstimator]:
    """Import a public classifier or regressor, since a config must not be able to read files or run code.

    That excludes functions, and `Pipeline`, whose `memory` parameter unpickles files from a directory.
    """
    module, _, class_name = name.removeprefix("sklearn.").rpartition(".")
    namespace = vars(import_module(f"sklearn.{module}")) if module in _SKLEARN_MODULES else {}
    classes = [k for k, cls in namespace.items() if isinstance(cls, type) and issubclass(cls, BaseEstimator)]
    allowed = [k for k in classes if issubclass(namespace[k], ClassifierMixin | RegressorMixin)]
    if class_name not in allowed:
        hint = format_suggestion(*((class_name, allowed) if namespace else (module, _SKLEARN_MODULES)))
        problem = f"{name[:80]!r} is not a classifier or regressor of scikit-learn."
        raise InputError(f"{problem} Name one as in sklearn.svm.SVC.{hint}")
    return namespace[class_name]


def _validate_sklearn_params(estimator: BaseEstimator) -> None:
    """Validate parameters before a fit, for which scikit-learn has no public API."""
    if hasattr(estimator, "_parameter_constraints"):  # A plugin's estimator may declare none.
        try:
            estimator._validate_params()
        except ValueError as error:
            raise InputError(str(error)) from None
