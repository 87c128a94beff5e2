"""The paper's three synthetic problems. The paper does not list their points, so they are generated."""

from functools import lru_cache
from typing import ClassVar

import numpy as np
from pydantic import Field

from vrmfuzzy import limits
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.datasets.draws import Dataset, Draw, LoadContext
from vrmfuzzy.experiments.values import PositiveFloat, Text
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.tables.dataset import load_table
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget

_LABELS = np.array([-1, 1])


def make_grid_points(xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Return all pairs (x, y) in shape (len(xs) * len(ys), 2), with x varying fastest."""
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)


class PlanarDataset(Dataset):
    """Two classes with a known boundary, in a square of side length `side`."""

    is_classification: ClassVar[bool] = True
    side: PositiveFloat = 1.0

    def compute_true_boundary(self) -> list[np.ndarray]:
        """Return the boundary as curves, each of shape (n_points, 2)."""
        raise NotImplementedError


def _compute_sine_boundary(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.2 * np.sin(2 * np.pi * x)


def _classify_points(points: np.ndarray) -> ClassificationTarget:
    return ClassificationTarget((points[:, 1] > _compute_sine_boundary(points[:, 0])).astype(int), _LABELS)


@lru_cache(maxsize=16)
def _make_test_grid(side: float) -> Observations:
    centers = (np.arange(100) + 0.5) / 100
    points = make_grid_points(centers, centers)
    return Observations(side * points, _classify_points(points))


class Sparse14(PlanarDataset):
    """A few uniform points on either side of a sine curve, tested on a 100 x 100 grid.

    With `path`, the training points in the unit square are read from a file with columns x, y and label.
    """

    file_keys = ("path",)
    per_class: int = Field(7, ge=1, le=limits.MAX_TRAINING_ROWS // 2)
    path: Text | None = None
    _fixed_points: Observations | None = None

    def load_data(self, context: LoadContext) -> None:
        """Read the training points, if `path` is set."""
        if self.path is None:
            return
        columns = ColumnOptions(target="label", task="regression", keep=("x", "y"))
        rows = Observations.from_table(load_table(context.directory / self.path, ReadOptions(), columns))
        if sorted(rows.target.values) != [-1] * self.per_class + [1] * self.per_class:
            raise InputError(f"{self.path} needs per_class = {self.per_class} rows each of label -1 and 1.")
        target = ClassificationTarget.from_labels(rows.target.values.astype(int))
        self._fixed_points = Observations(np.asarray(rows.X[["x", "y"]], float), target)

    def sample_draw(self, rng: np.random.Generator) -> Draw:
        """Sample the training points, unless they were read from a file."""
        points = self._fixed_points or self._sample_points(rng)
        train = Observations(self.side * points.X, points.target)
        return Draw(train, _make_test_grid(self.side), ("x", "y"), "label")

    def _sample_points(self, rng: np.random.Generator) -> Observations:
        candidates = rng.random((max(200, 4 * self.per_class + 100), 2))  # Enough to fill both classes.
        target = _classify_points(candidates)
        indices = [np.flatnonzero(target.values == label)[: self.per_class] for label in (0, 1)]
        return Observations(candidates, target)[np.sort(np.concatenate(indices))]

    def compute_true_boundary(self) -> list[np.ndarray]:
        """Return the sine curve."""
        x = np.linspace(0, 1, 200)
        return [self.side * np.column_stack([x, _compute_sine_boundary(x)])]


class Spiral(PlanarDataset):
    """Two interleaved Archimedean spirals, tested on 1,000 noise-free points per class."""

    per_class: int = Field(50, ge=2, le=limits.MAX_TRAINING_ROWS // 2)
    turns: float = Field(2.0, gt=0, le=100)
    jitter: float = Field(0.0, ge=0, le=1)  # The standard deviation of the noise, as a fraction of `side`.

    def _make_arms(self, t: np.ndarray, phase: float = 0.0) -> Observations:
        angle = 2 * np.pi * self.turns * t + phase
        arm = 0.48 * t[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
        points = self.side * np.vstack([0.5 + arm, 0.5 - arm])
        return Observations(points, ClassificationTarget(np.repeat([1, 0], len(t)), _LABELS))

    def sample_draw(self, rng: np.random.Generator) -> Draw:
        """Generate training points at evenly spaced angles, and add Gaussian noise of size `jitter`."""
        exact, test = (self._make_arms(np.linspace(0.1, 1, count)) for count in (self.per_class, 1000))
        jittered = exact.X + self.side * self.jitter * rng.standard_normal(exact.X.shape)
        return Draw(Observations(jittered, exact.target), test, ("x", "y"), "label")

    def compute_true_boundary(self) -> list[np.ndarray]:
        """Return the two spirals a quarter turn from the arms, where there is an arm on both sides."""
        quarter = min(0.25 / self.turns, 0.45)
        return np.split(self._make_arms(np.linspace(0.1 + quarter, 1 - quarter, 1000), np.pi / 2).X, 2)


class SineSurface(Dataset):
    """Regression on z = sin(y) / (2 + sin(x)), tested on `grid` x `grid` noise-free points."""

    is_classification: ClassVar[bool] = False
    points: int = Field(20, ge=2, le=limits.MAX_TRAINING_ROWS)
    noise: float = Field(0.0, ge=0, le=limits.MAX_MAGNITUDE)  # The standard deviation of the target's noise.
    grid: int = Field(30, ge=2, le=1_000)

    @staticmethod
    def compute_height(points: np.ndarray) -> np.ndarray:
        """Return z at `points` of shape (n_points, 2)."""
        return np.sin(points[:, 1]) / (2 + np.sin(points[:, 0]))

    def sample_draw(self, rng: np.random.Generator) -> Draw:
        """Sample uniform points in [-0.5, 0.5] x [0, 1]."""
        # The noise has a separate stream, so a smaller sample is a prefix of a larger one, noise included.
        noise = self.noise * rng.spawn(1)[0].standard_normal(self.points)
        points = rng.random((self.points, 2)) - [0.5, 0.0]
        test = make_grid_points(np.linspace(-0.5, 0.5, self.grid), np.linspace(0, 1, self.grid))
        train = Observations(points, RegressionTarget(self.compute_height(points) + noise))
        return Draw(train, Observations(test, RegressionTarget(self.compute_height(test))), ("x", "y"), "z")
