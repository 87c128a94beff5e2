"""Parsing of the `dataset` section, and of the entries of `sweep.dataset`."""

from collections import Counter
from collections.abc import Container
from pathlib import Path

from vrmfuzzy.experiments.config.document import ConfigDocument
from vrmfuzzy.experiments.datasets.draws import Dataset, LoadContext
from vrmfuzzy.experiments.datasets.generated import SineSurface, Sparse14, Spiral
from vrmfuzzy.experiments.datasets.plugin import PluginDataset
from vrmfuzzy.experiments.datasets.sampled import BUNDLED_DATASET_NAMES, BundledDataset
from vrmfuzzy.experiments.datasets.table import TableDataset
from vrmfuzzy.experiments.plugins import PluginRegistry, is_plugin_reference
from vrmfuzzy.svm.parameters import ParameterConstraint

DATASET_TYPES: dict[str, type[Dataset]] = {
    "sparse14": Sparse14,
    "spiral": Spiral,
    "sine_surface": SineSurface,
    "table": TableDataset,
    **dict.fromkeys(BUNDLED_DATASET_NAMES, BundledDataset),
}
_VALID_NAMES = ParameterConstraint("a plugin's function such as 'mine:draw'", choices=tuple(DATASET_TYPES))


def read_dataset(document: ConfigDocument, context: LoadContext) -> Dataset:
    """Validate the document's `dataset` section, and load its data."""
    if (values := document.values.get("dataset")) is None:
        raise document.make_error(("dataset",), "this key is required.")
    dataset_type, valid_keys = _get_dataset_type(document, context.plugins)
    dataset = document.validate_section(dataset_type, values, ("dataset",), valid_keys)
    for option, name in dataset.get_file_options().items():
        key, path = ("dataset", option), context.directory / name
        if not path.is_file():
            raise document.make_error(key, f"there is no file {path}. Paths are relative to the config.")
        if document.values.get("repeats", 1) > 1 and not isinstance(dataset, TableDataset):
            raise document.make_error(key, "fixed points cannot be redrawn. Set it to null.")
    with document.locate_errors("dataset"):
        dataset.load_data(context)
    return dataset


def _get_dataset_type(document: ConfigDocument, plugins: PluginRegistry) -> tuple[type[Dataset], list[str]]:
    """Return the class that `dataset.name` selects, and its valid config keys."""
    name = document.values["dataset"].get("name")
    with document.locate_errors("dataset", "name"):
        if not is_plugin_reference(name):
            _VALID_NAMES.validate_value("name", name)
        dataset_type = DATASET_TYPES.get(name, PluginDataset)
        return dataset_type, dataset_type.list_config_keys(name, plugins)


class DatasetSweep:
    """The `count` entries of `sweep.dataset`. Each inherits the keys of `dataset` that are valid for it.

    Attributes
    ----------
    labels : list of str
        A unique label for each entry: its `label`, its file's stem or its `name`, numbered if repeated.
    """

    def __init__(self, document: ConfigDocument, count: int, plugins: PluginRegistry) -> None:
        entries = [_merge_sweep_entry(document, index) for index in range(count)]
        self._valid_keys = [set(_get_dataset_type(entry, plugins)[1]) for entry in entries]
        self.labels: list[str] = []
        label_counts: Counter[str] = Counter()
        for entry, keys in zip(entries, self._valid_keys, strict=True):
            values = entry.values["dataset"]
            stem = "path" in keys and values.get("path") and Path(str(values["path"])).stem
            label = str(values.get("label") or stem or values["name"])
            label_counts[label] += 1
            self.labels.append(label if label_counts[label] == 1 else f"{label} ({label_counts[label]})")
        if len(set(self.labels)) < count:
            raise document.make_error(("sweep", "dataset"), "two datasets share a label. Change one.")

    def select_dataset(self, document: ConfigDocument, label: str) -> ConfigDocument:
        """Return a copy of `document` whose `dataset` is the entry with this `label`."""
        index = self.labels.index(label)
        # A key that is valid for no entry is kept, so that validation reports it.
        return _merge_sweep_entry(document, index, set().union(*self._valid_keys) - self._valid_keys[index])


def _merge_sweep_entry(document: ConfigDocument, index: int, excluded: Container[str] = ()) -> ConfigDocument:
    """Return a copy of `document` with entry `index` merged into `dataset`, minus its `excluded` keys."""
    entry, entry_key = document.values["sweep"]["dataset"][index], ("sweep", "dataset", index)
    overrides = entry if isinstance(entry, dict) else {"name": entry}
    shared = document.values.get("dataset") or {}
    values = {key: value for key, value in shared.items() if key not in excluded} | overrides
    location = document.locations.get(entry_key, "--set")
    locations = document.locations | {("dataset",): location}
    locations |= {("dataset", key): document.locations.get((*entry_key, key), location) for key in overrides}
    return ConfigDocument(document.name, document.values | {"dataset": values}, locations)
