"""Overriding one dotted key of a config, for `--set` and for sweeps."""

from copy import deepcopy

from vrmfuzzy._utils.yaml_io import parse_yaml
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.config.document import ConfigDocument
from vrmfuzzy.experiments.config.estimators import KERNEL_WIDTH_KEYS


def apply_assignment(document: ConfigDocument, assignment: str) -> ConfigDocument:
    """Return a copy of `document` with one `--set KEY=VALUE` applied."""
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals or not key:
        raise InputError(f"--set takes KEY=VALUE, such as model.rho=0.25; got {assignment!r}.")
    if isinstance(sweep := document.values.get("sweep"), dict) and key in sweep:
        raise document.make_error(("sweep", key), f"this key is swept, so use --set 'sweep.{key}=[{text}]'.")
    return apply_override(document, key, parse_yaml(text, f"--set {key}")[0], "--set")


def apply_override(document: ConfigDocument, dotted_key: str, value: object, location: str) -> ConfigDocument:
    """Return a copy of `document` in which `dotted_key` is `value`, and is reported at `location`.

    `model.KEY` overrides the value of every model, and `dataset.KEY` that of every swept dataset.
    """
    path = _split_key(document, dotted_key)
    parent, name = path[:-1], path[-1]
    locations = {key: line for key, line in document.locations.items() if key[: len(path)] != path}
    result = ConfigDocument(document.name, dict(document.values), locations | {path: location})
    # A sweep copies the document for every setting, so only the sections that may change are deep-copied.
    for section in {path[0], "models"} & result.values.keys():
        result.values[section] = deepcopy(result.values[section])

    mapping = result.values
    for length, part in enumerate(parent, 1):
        if mapping.get(part) is None:
            mapping[part] = {}
        if not isinstance(mapping := mapping[part], dict):
            raise result.make_error(path, f"cannot be set, as {'.'.join(path[:length])} is not a mapping.")

    # Remove the values that would take precedence over the new one, or conflict with it.
    sections = [mapping] if name in KERNEL_WIDTH_KEYS else []
    if parent == ("model",) and isinstance(models := result.values.get("models"), dict):
        sections += [model for model in models.values() if isinstance(model, dict)]
    for conflicting_key in KERNEL_WIDTH_KEYS if name in KERNEL_WIDTH_KEYS else [name]:
        for values in sections:
            values.pop(conflicting_key, None)
    sweep = result.values.get("sweep")
    if parent == ("dataset",) and isinstance(sweep, dict) and isinstance(sweep.get("dataset"), list):
        result.values["sweep"] = sweep | {"dataset": [_drop_key(entry, name) for entry in sweep["dataset"]]}
    mapping[name] = value
    return result


def _drop_key(entry: object, name: str) -> object:
    return {key: value for key, value in entry.items() if key != name} if isinstance(entry, dict) else entry


def _split_key(document: ConfigDocument, dotted_key: str) -> tuple[str, ...]:
    """Split a key into its path. Model names, swept keys and column names may themselves contain dots."""
    section, _, rest = dotted_key.partition(".")
    if not rest:
        return (section,)
    if section == "sweep":
        return section, rest
    if section != "models":
        return section, *rest.split(".", 1)
    names = list(models) if isinstance(models := document.values.get("models"), dict) else []
    name, _, parameter = rest.rpartition(".")
    if rest in names or not name:
        return section, rest
    if not names:
        raise document.make_error((section, name), "unknown model. Choose from model.KEY.")
    document.check_keys((section,), [name], names, "model")
    return section, name, parameter
