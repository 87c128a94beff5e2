"""Datasets with fixed rows, which each draw splits at random and may corrupt."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.datasets.corruption import add_feature_noise, add_label_noise, add_missing_values
from vrmfuzzy.experiments.datasets.draws import Dataset, Draw, LoadContext
from vrmfuzzy.model_selection.dependence.detection import DependenceStructure, detect_dependence
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.model_selection.splits import Split, sample_holdout_split
from vrmfuzzy.model_selection.time_series import sample_block_split, sample_forecast_split
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget, Target

TRAIN_FRACTION = 0.8  # As in five-fold cross-validation.
BUNDLED_DATASET_NAMES = ("iris", "wine", "breast_cancer", "digits", "diabetes")


class ResampledDataset(Dataset):
    """The base class of datasets that are evaluated by repeated holdout splits.

    `noise` is in standard deviations of each feature, and is added to a fraction `noisy_share` of the cells.
    `gaps` is the fraction of missing values to insert. For `label_noise`, see `add_label_noise`.
    """

    train_rows: int | None = Field(None, ge=2)
    test_rows: int | None = Field(None, ge=1)
    noise: float | None = Field(None, ge=0, le=limits.MAX_MAGNITUDE)
    noisy_share: float | None = Field(None, gt=0, le=1)
    label_noise: float | None = Field(None, ge=0, le=limits.MAX_MAGNITUDE)
    gaps: float | None = Field(None, ge=0, lt=1)
    _dependence: DependenceStructure  # Detected once on all rows. Every draw uses its `group_ids`.

    @property
    def _rows(self) -> Observations:
        return replace(self._dependence.observations, groups=self._dependence.group_ids)

    @property
    def is_classification(self) -> bool:
        """Whether the target holds class labels."""
        return self._rows.target.task == "classification"

    def _validate_options(self, min_test_rows: int = 1) -> None:
        target, (n_train, n_test) = self._rows.target, self._get_split_sizes()
        n_classes = len(target.classes.labels)  # This is 1 for regression.
        if n_test < min_test_rows or n_train + n_test > len(target):
            raise InputError(f"train_rows and test_rows must fit into the table's {len(target):,} rows.")
        if n_train < n_classes:
            raise InputError(f"train_rows must be at least the number of classes, {n_classes}.")
        if n_test and self._dependence.group_ids.max() < n_classes:
            raise InputError("the table has too few distinct rows or groups to hold any out for testing.")
        if self.noisy_share and self.noise is None:
            raise InputError("noisy_share is the fraction of cells that get `noise`. Give that too.")
        if self.is_classification and (self.label_noise or 0) > 1:
            raise InputError("for classification, label_noise is a fraction of the rows, from 0 to 1.")

    def _get_split_sizes(self) -> tuple[int, int]:
        """Return the requested numbers of training rows and of test rows."""
        n_rows = len(self._rows)
        default = n_rows - self.test_rows if self.test_rows else int(TRAIN_FRACTION * n_rows)
        n_train = self.train_rows or max(2, default)
        return n_train, self.test_rows or n_rows - n_train

    def get_test_train_ratio(self) -> float:
        """Return n_test / (n_rows - n_test). For forecasts, `n_rows` excludes the first n_train rows."""
        n_train, n_test = self._get_split_sizes()
        n_never_tested = 0 if self._rows.times is None else n_train
        return n_test / max(1, len(self._rows) - n_never_tested - n_test)

    def _sample_split(self, rng: np.random.Generator) -> Split:
        rows, group_ids, (n_train, n_test) = self._rows, self._dependence.group_ids, self._get_split_sizes()
        if rows.times is not None:
            split = sample_forecast_split(rows.times, group_ids, n_train, n_test, rng)
            if not len(split[1]):
                raise InputError("All later rows repeat a training sample or group. Raise test_rows.")
            return split
        if rows.series_positions is not None:
            return sample_block_split(rows.series_positions, n_train, n_test, rng)
        return sample_holdout_split(group_ids, rows.target, n_train, self.test_rows, rng)

    def _corrupt_draw(self, draw: Draw, is_numeric: np.ndarray, rng: np.random.Generator) -> Draw:
        """Apply the corruptions. Each has its own random stream, so sweeping one leaves the others fixed."""
        noise_rng, missing_rng, label_rng = rng.spawn(3)
        if self.noise:
            draw = add_feature_noise(draw, is_numeric, self.noise, self.noisy_share or 1.0, noise_rng)
        if self.gaps:
            draw = add_missing_values(draw, is_numeric, self.gaps, missing_rng)
        return add_label_noise(draw, self.label_noise, label_rng) if self.label_noise else draw


class BundledDataset(ResampledDataset):
    """A dataset that is installed with scikit-learn."""

    _feature_names: tuple[str, ...]

    def load_data(self, context: LoadContext) -> None:
        """Load the dataset, and validate the split sizes against it."""
        from sklearn import datasets

        bunch = getattr(datasets, f"load_{self.name}")()
        target: Target = RegressionTarget(bunch.target)
        if "target_names" in bunch:
            target = ClassificationTarget.from_labels(bunch.target_names[bunch.target])
        self._feature_names = tuple(map(str, bunch.feature_names))
        self._dependence = detect_dependence(Observations(bunch.data, target), DependenceMode.none)
        self._validate_options()

    def sample_draw(self, rng: np.random.Generator) -> Draw:
        """Split the rows, and apply any corruption."""
        train, test = (self._rows[indices] for indices in self._sample_split(rng))
        draw = Draw(train, test, self._feature_names, "target")
        return self._corrupt_draw(draw, np.ones(len(self._feature_names), bool), rng)
