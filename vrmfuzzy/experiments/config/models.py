"""Parsing and validation of the `model` and `models` sections."""

from dataclasses import dataclass
from math import prod

from vrmfuzzy._utils.yaml_io import KeyPath
from vrmfuzzy.experiments.config.document import ConfigDocument
from vrmfuzzy.experiments.config.estimators import KERNEL_WIDTH_KEYS, RESERVED_PARAMETERS, EstimatorSpec
from vrmfuzzy.experiments.plugins import PluginRegistry
from vrmfuzzy.experiments.values import ConfigMapping, JsonValue, as_list
from vrmfuzzy.limits import MAX_GRID_SIZE, MAX_MODELS


@dataclass(frozen=True)
class ModelSpec:
    """An estimator and its parameters, defaults included. A list value is a grid to tune over."""

    estimator: EstimatorSpec
    parameters: ConfigMapping

    @property
    def parameter_grid(self) -> dict[str, list[JsonValue]]:
        """The tuned parameters and their candidate values."""
        return {key: value for key, value in self.parameters.items() if isinstance(value, list)}

    def to_mapping(self) -> ConfigMapping:
        """Return the model's section of a resolved config."""
        return {"estimator": self.estimator.name, **self.parameters}


def read_models(
    document: ConfigDocument, is_classification: bool, plugins: PluginRegistry
) -> dict[str, ModelSpec]:
    """Return the models by name. Each inherits the keys of `model` that its estimator accepts."""
    shared = document.values.get("model") or {}
    sections = document.values.get("models") or ({"model": {}} if "model" in document.values else {})
    if len(sections) > MAX_MODELS:
        raise document.make_error(("models",), f"the limit is {MAX_MODELS} models. Sweep a key instead.")

    task = "classification" if is_classification else "regression"
    models, valid_shared_keys = {}, ["estimator"]
    for name, section in sections.items():
        overrides, path = section or {}, ("models", name)
        if not name.strip() or not name.isprintable() or len(name) > 80:
            raise document.make_error(path, "a model's name is one line of 1 to 80 characters.")
        values = {"estimator": "vicinal"} | shared | overrides
        key_paths = {key: (*path, key) if key in overrides else ("model", key) for key in values}
        with document.locate_errors(*key_paths["estimator"]):
            estimator = EstimatorSpec.from_name(values["estimator"], is_classification, plugins)
        with document.locate_errors(*key_paths.get("radius", path)):
            rule_options = estimator.list_radius_rule_options(values)
        valid_keys = [*estimator.config_keys, *rule_options]
        valid_shared_keys += valid_keys
        _check_model_keys(document, path, overrides, ["estimator", *valid_keys], task)
        for key, value in values.items():
            if key in valid_keys:
                with document.locate_errors(*key_paths[key]):
                    estimator.validate_value(key, value)

        parameters = {key: value for key, value in estimator.defaults.items() if key not in rule_options}
        for layer in shared, overrides:
            parameters = _merge_parameters(parameters, {k: layer[k] for k in layer if k in valid_keys})
        models[name] = ModelSpec(estimator, parameters)

    _check_model_keys(document, ("model",), shared, valid_shared_keys, task)
    for name, model in models.items():
        _check_combination(document, ("models", name) if document.values.get("models") else ("model",), model)
    return models


def _merge_parameters(base: ConfigMapping, overrides: ConfigMapping) -> ConfigMapping:
    """Return `base | overrides`, where any kernel width in `overrides` replaces the one in `base`."""
    replaced = KERNEL_WIDTH_KEYS if overrides.keys() & set(KERNEL_WIDTH_KEYS) else ()
    return {key: value for key, value in base.items() if key not in replaced} | overrides


def _check_model_keys(
    document: ConfigDocument, path: KeyPath, values: ConfigMapping, valid_keys: list[str], task: str
) -> None:
    for key in values:
        if key in RESERVED_PARAMETERS:
            raise document.make_error((*path, key), f"not a key of a model; {RESERVED_PARAMETERS[key]}.")
        document.check_keys(path, [key], dict.fromkeys(valid_keys), f"key for this {task} model")
    if len(widths := [key for key in KERNEL_WIDTH_KEYS if key in values]) > 1:
        raise document.make_error((*path, widths[1]), f"{widths[0]} sets the kernel's width too. Keep one.")


def _check_combination(document: ConfigDocument, path: KeyPath, model: ModelSpec) -> None:
    if "sigma2" in model.parameters and "laplacian" in as_list(model.parameters.get("kernel")):
        raise document.make_error(path, "sigma2 is for the rbf kernel only. Give gamma for the laplacian.")
    if prod(map(len, model.parameter_grid.values())) > MAX_GRID_SIZE:
        raise document.make_error(path, f"tuning is limited to {MAX_GRID_SIZE:,} combinations. List fewer.")
