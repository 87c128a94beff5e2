"""The training sets of a regression, whose weights each fold learns from its own targets."""

from collections.abc import Mapping
from dataclasses import dataclass

from numpy import ndarray

from vrmfuzzy.ensemble.learners.training_set import TrainingSet, normalize_weights
from vrmfuzzy.preprocessing.target_transform import TargetTransform
from vrmfuzzy.preprocessing.target_weights import downweight_noisy_targets
from vrmfuzzy.targets import RegressionTarget
from vrmfuzzy.vicinities import Vicinities


@dataclass(frozen=True)
class RegressionData:
    """Standardized rows by error model, with their targets in the original units. Indexing selects rows."""

    rows: Mapping[str, Vicinities]
    target: RegressionTarget
    weights: ndarray

    def __getitem__(self, indices: ndarray) -> RegressionData:
        rows = {name: vicinities[indices] for name, vicinities in self.rows.items()}
        return RegressionData(rows, self.target[indices], self.weights[indices])

    def build_training_sets(
        self, links: Mapping[bool, TargetTransform]
    ) -> dict[tuple[str, bool], TrainingSet]:
        """Return a training set for each error model and link, by `View.data_key`."""
        sets, posterior = {}, self.rows["posterior"]
        for is_log, link in links.items():
            target = link(self.target)
            for name, rows in self.rows.items():
                weights = self.weights
                if name == "posterior":
                    weights = downweight_noisy_targets(posterior.centres, target, weights)
                sets[name, is_log] = TrainingSet(rows, target, normalize_weights(weights))
        return sets
