"""Loading of configs. Each is fully validated and expanded into settings before any work starts."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import product
from math import prod
from pathlib import Path

from vrmfuzzy._utils.yaml_io import to_yaml
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.config.claims import check_claim
from vrmfuzzy.experiments.config.datasets import DatasetSweep, read_dataset
from vrmfuzzy.experiments.config.document import ConfigDocument, read_document
from vrmfuzzy.experiments.config.models import ModelSpec, read_models
from vrmfuzzy.experiments.config.overrides import apply_assignment, apply_override
from vrmfuzzy.experiments.config.schema import Claim, ExperimentOptions, FigureOptions, Sweep
from vrmfuzzy.experiments.datasets.draws import Dataset, LoadContext
from vrmfuzzy.experiments.plugins import PluginRegistry
from vrmfuzzy.experiments.values import ConfigMapping
from vrmfuzzy.limits import MAX_SWEEP_SETTINGS, MAX_TRIALS
from vrmfuzzy.metrics import CLASSIFICATION_METRICS, CONFIDENCE_METRICS, REGRESSION_METRICS
from vrmfuzzy.svm.parameters import ParameterConstraint

# A null value of these keys means the default. It results from commenting out a section's lines.
_NULLABLE_KEYS = ("title", "description", "sweep", "claims", "metrics", "figure")
_MAX_SUFFIX_LENGTH = 60  # For a directory name, since Windows limits a path to 260 characters.


@dataclass(frozen=True)
class Setting:
    """The dataset and the models at one point of the sweep. A config without a sweep has one setting."""

    sweep_point: ConfigMapping
    dataset: Dataset
    models: dict[str, ModelSpec]


@dataclass(frozen=True)
class Config:
    """A validated experiment, with its data loaded."""

    name: str  # The name of the output directory.
    path: Path  # Data paths are relative to this file's directory.
    options: ExperimentOptions
    sweep: Sweep  # `options.sweep`, with each swept dataset replaced by its label.
    settings: list[Setting]
    claims: list[Claim]
    figure: FigureOptions
    plugins: PluginRegistry

    @property
    def title(self) -> str:
        """The configured title, or the stem of the file name."""
        return self.options.title or self.path.stem

    @property
    def is_study(self) -> bool:
        """Whether the config has several draws or a sweep, as opposed to a single run."""
        return self.options.repeats > 1 or bool(self.options.sweep)

    @property
    def model_names(self) -> list[str]:
        """The model names, which all settings share."""
        return list(self.settings[0].models)

    @property
    def metric_names(self) -> tuple[str, ...]:
        """The metrics to report. Figures and verdicts use the first."""
        default = CLASSIFICATION_METRICS if self.settings[0].dataset.is_classification else REGRESSION_METRICS
        claimed = [claim.metric for claim in self.claims if claim.metric]
        return tuple(dict.fromkeys([*(self.options.metrics or default), *claimed]))

    @property
    def datasets(self) -> dict[str, Dataset]:
        """The dataset of the first setting with each label. The label is "" if datasets are not swept."""
        datasets: dict[str, Dataset] = {}
        for setting in self.settings:
            datasets.setdefault(setting.sweep_point.get("dataset", ""), setting.dataset)
        return datasets

    @property
    def has_overlap(self) -> bool:
        """Whether the draws of any setting share rows, so that their scores are correlated."""
        return any(setting.dataset.get_test_train_ratio() for setting in self.settings)

    @property
    def notes(self) -> list[str]:
        """Messages on how the data files were interpreted."""
        datasets = self.datasets.items()
        return [f"{label and label + ': '}{note}" for label, data in datasets for note in data.list_notes()]

    @property
    def data_files(self) -> list[Path]:
        """The paths of all files that the datasets read."""
        names = {name for setting in self.settings for name in setting.dataset.get_file_options().values()}
        return [self.path.parent / name for name in sorted(names)]

    def to_resolved_yaml(self, directory: Path) -> str:
        """Serialize the config with every default filled in, and with paths relative to `directory`."""

        def rebase_path(name: str) -> str:
            path = (self.path.parent / name).resolve()
            try:
                return Path(os.path.relpath(path, directory.resolve())).as_posix()
            except ValueError:  # On Windows, no relative path leads to another drive.
                return path.as_posix()

        def dump_dataset(dataset: Dataset) -> ConfigMapping:
            paths = {option: rebase_path(name) for option, name in dataset.get_file_options().items()}
            return dataset.to_mapping() | paths

        values: ConfigMapping = self.options.model_dump() | {"title": self.title, "dataset": None}
        sweep, datasets = values["sweep"], self.datasets
        if "dataset" in sweep:
            sweep["dataset"] = [dump_dataset(data) | {"label": label} for label, data in datasets.items()]
        else:
            values["dataset"] = dump_dataset(self.settings[0].dataset)
        for key in {f"dataset.{option}" for data in datasets.values() for option in data.get_file_options()}:
            if key in sweep:
                sweep[key] = [name and rebase_path(str(name)) for name in sweep[key]]
        models = [{name: model.to_mapping() for name, model in s.models.items()} for s in self.settings]
        # If the estimator or the radius rule is swept, the keys differ by setting, and stay as written.
        if all(other[name].keys() == model.keys() for other in models for name, model in models[0].items()):
            values |= {"model": None, "models": models[0]}
        return to_yaml({key: value for key, value in values.items() if value or key == "seed"})


def load_configs(
    paths: Sequence[Path], assignments: Sequence[str] = (), plugin_paths: Sequence[Path] = ()
) -> list[Config]:
    """Load and validate all configs at once, so that an error in the last wastes no work on the others.

    Parameters
    ----------
    paths : sequence of Path
        The YAML files.
    assignments : sequence of str
        Overrides of the form KEY=VALUE, applied to every config.
    plugin_paths : sequence of Path
        Python files to execute, whose objects the configs may name.
    """
    configs: dict[str, Config] = {}
    plugins = PluginRegistry.from_paths(plugin_paths)
    for path in paths:
        document = read_document(path)
        for assignment in assignments:
            document = apply_assignment(document, assignment)
        name = _make_directory_name(path, assignments)
        config = build_config(document, path, name, plugins)
        if other := configs.get(name.casefold()):
            raise InputError(f"{other.path} and {path} would share the directory {name!r}. Rename one.")
        configs[name.casefold()] = config
    return list(configs.values())


def _make_directory_name(path: Path, assignments: Sequence[str]) -> str:
    """Append the `assignments` to the file's stem, so that `--set` never overwrites the stored results."""
    if not path.stem.strip("."):
        raise InputError(f"{path}: the file's name becomes that of a directory, so it needs more than dots.")
    raw_suffix = "".join(f"+{assignment}" for assignment in assignments)
    suffix = re.sub(r"[^A-Za-z0-9_.=+-]+", "_", raw_suffix)[:_MAX_SUFFIX_LENGTH].rstrip(".")
    if suffix != raw_suffix:
        suffix += "-" + sha256(os.fsencode(raw_suffix)).hexdigest()[:8]
    return path.stem + suffix


def build_config(document: ConfigDocument, path: Path, name: str, plugins: PluginRegistry) -> Config:
    """Validate `document`, and load its data relative to the file `path`."""
    values = {k: v for k, v in document.values.items() if v is not None or k not in _NULLABLE_KEYS}
    options = document.validate_section(ExperimentOptions, values, ())
    _check_sweep(document, options)
    sweep, settings = _expand_sweep(document, options.sweep, LoadContext(path.parent, plugins))
    claims = [document.validate_section(Claim, item, ("claims", i)) for i, item in enumerate(options.claims)]
    figure = document.validate_section(FigureOptions, options.figure, ("figure",))
    config = Config(name, path, options, sweep, settings, claims, figure, plugins)
    if len({setting.dataset.is_classification for setting in settings}) > 1:
        raise document.make_error(("sweep",), "may not mix classification and regression. Use two configs.")
    if config.is_study and not config.model_names:
        raise document.make_error(("sweep" if sweep else "repeats",), "a study needs `model` or `models`.")
    is_classification = settings[0].dataset.is_classification
    metrics = list(CLASSIFICATION_METRICS | CONFIDENCE_METRICS if is_classification else REGRESSION_METRICS)
    with document.locate_errors("metrics"):
        for metric in options.metrics:
            ParameterConstraint(choices=tuple(metrics)).validate_value("each", metric)
    for index, claim in enumerate(claims):
        check_claim(document, ("claims", index), claim, sweep, config.model_names, metrics)
    _check_log_axes(document, config)
    return config


def _expand_sweep(
    document: ConfigDocument, sweep: Sweep, context: LoadContext
) -> tuple[Sweep, list[Setting]]:
    """Return `sweep` with its datasets replaced by labels, and a setting for each point of its grid."""
    datasets = DatasetSweep(document, len(sweep.get("dataset", ())), context.plugins)
    sweep = sweep | {"dataset": [*datasets.labels]} if datasets.labels else sweep
    settings = []
    for values in product(*sweep.values()):
        point: ConfigMapping = dict(zip(sweep, values, strict=True))
        variant = document
        for key, value in point.items():
            if key != "dataset":
                variant = apply_override(variant, key, value, document.locations.get(("sweep", key), "--set"))
        if datasets.labels:
            variant = datasets.select_dataset(variant, point["dataset"])
        dataset = read_dataset(variant, context)
        models = read_models(variant, dataset.is_classification, context.plugins)
        settings.append(Setting(point, dataset, models))
    return sweep, settings


def _check_sweep(document: ConfigDocument, options: ExperimentOptions) -> None:
    setting_count = prod(map(len, options.sweep.values()))
    if setting_count > MAX_SWEEP_SETTINGS:
        problem = f"a sweep may have at most {MAX_SWEEP_SETTINGS:,} settings. List fewer values."
        raise document.make_error(("sweep",), problem)
    if setting_count * options.repeats * max(1, len(options.models or ())) > MAX_TRIALS:
        problem = f"settings x repeats x models may come to at most {MAX_TRIALS:,} trials. Lower one of them."
        raise document.make_error(("repeats",), problem)
    for key, values in options.sweep.items():
        with document.locate_errors("sweep", key):
            if not re.fullmatch(r"dataset|(dataset|model|models\..+)\.[^.]+", key):
                raise InputError("a swept key is dataset, dataset.KEY, model.KEY or models.NAME.KEY.")
            if len(set(map(repr, values))) < len(values):
                raise InputError("a value is listed twice. Keep one.")


def _check_log_axes(document: ConfigDocument, config: Config) -> None:
    if config.figure.log_y and not config.sweep:
        raise document.make_error(("figure", "log_y"), "only a sweep's figure has scores along y.")
    if config.figure.log_x and not config.is_study:
        raise document.make_error(("figure", "log_x"), "only a study's figure can have a log axis.")
    if config.figure.log_x and config.sweep:
        key, values = next(iter(config.sweep.items()))
        if not all(isinstance(value, int | float) and value > 0 for value in values):
            raise document.make_error(("figure", "log_x"), f"{key} runs along x, and needs numbers above 0.")
