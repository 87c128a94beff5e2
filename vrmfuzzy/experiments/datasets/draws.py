"""The base class of datasets, and the draw: one sampled pair of a training set and a test set."""

from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import ClassVar

import numpy as np

from vrmfuzzy.experiments.datasets.separate_test import SeparateTestSet
from vrmfuzzy.experiments.plugins import PluginRegistry
from vrmfuzzy.experiments.values import ConfigMapping, ConfigSection, Text
from vrmfuzzy.model_selection.dependence.detection import DependenceStructure
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.tables.dataset import TrainingTable

LoadedTable = tuple[TrainingTable, DependenceStructure, SeparateTestSet | None]


@dataclass(frozen=True)
class LoadContext:
    """The state that all datasets of one config share while they load."""

    directory: Path  # The base of relative paths.
    plugins: PluginRegistry
    table_cache: dict[str, LoadedTable] = field(default_factory=dict)  # Keyed by the table options as JSON.


@dataclass(frozen=True)
class Draw:
    """One sampled dataset.

    Attributes
    ----------
    train, test : Observations
        The columns of X are the features, followed by any standard errors and censoring flags.
    feature_names : tuple of str
        The names of the leading columns of X.
    target_name : str
        The name of the target.
    error_columns, limit_columns : dict of int to int
        For a feature's index, the index of its column of standard errors, or of censoring flags.
    line_numbers : ndarray of shape (n_train,) or None
        The line of each training row in its file.
    """

    train: Observations
    test: Observations
    feature_names: tuple[str, ...]
    target_name: str
    error_columns: dict[int, int] = field(default_factory=dict)
    limit_columns: dict[int, int] = field(default_factory=dict)
    line_numbers: np.ndarray | None = None

    def compute_digest(self) -> int:
        """Return a 64-bit hash of the rows, which identifies duplicate draws."""
        return int.from_bytes(sha256(self.train.digest + self.test.digest).digest()[:8], signed=True)


class Dataset(ConfigSection):
    """The `dataset` section of a config. Each subclass adds its options as fields."""

    file_keys: ClassVar[tuple[str, ...]] = ()  # The fields whose values are file paths.
    name: str
    label: Text | None = None  # Identifies the dataset in a sweep over datasets.

    @classmethod
    def list_config_keys(cls, name: str, registry: PluginRegistry) -> list[str]:
        """Return the keys that are valid for the dataset called `name`."""
        return list(cls.model_fields)

    def to_mapping(self) -> ConfigMapping:
        """Return the config section, with the defaults filled in."""
        return self.model_dump(exclude_none=True)

    @property
    def is_classification(self) -> bool:
        """Whether the target holds class labels."""
        raise NotImplementedError

    def sample_draw(self, rng: np.random.Generator) -> Draw:
        """Sample a training set and a test set."""
        raise NotImplementedError

    def load_data(self, context: LoadContext) -> None:
        """Load and validate any data. This must be called before `sample_draw`."""

    def get_file_options(self) -> dict[str, str]:
        """Return the path for each of the `file_keys` that is set."""
        return {key: path for key in self.file_keys if (path := getattr(self, key)) is not None}

    def list_notes(self) -> list[str]:
        """Return messages on how the files were interpreted."""
        return []

    def get_test_train_ratio(self) -> float:
        """Return the ratio in Nadeau and Bengio's variance correction, or 0 if draws are independent."""
        return 0.0


def make_draw_rng(seed: int, draw_index: int) -> np.random.Generator:
    """Return the generator of one draw. Draw 0 equals `default_rng(seed)`, and no two seeds share a draw."""
    return np.random.default_rng([seed, draw_index])
