"""The learners, views and hyperparameter grids of the search. docs/accuracy.md has an ablation study."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from vrmfuzzy.ensemble import constants
from vrmfuzzy.ensemble.learners import metric_learning
from vrmfuzzy.ensemble.learners.gaussian_process import GPCandidate
from vrmfuzzy.ensemble.learners.linear import LinearCandidate
from vrmfuzzy.ensemble.learners.protocol import Learner, PerViewLearner, ViewSelector
from vrmfuzzy.ensemble.learners.svm import SVMLearner


@dataclass(frozen=True)
class SearchSpace:
    """The learners of one task, and the parameters of their averaging.

    Attributes
    ----------
    learners : tuple of Learner
        The sources of candidates.
    within_sharpness, between_sharpness : float
        How strongly the weights favor a lower loss, within a candidate group and between groups.
    loss_multipliers : mapping of str to float
        A factor on the losses of a learner, by `Candidate.learner_name`. The default is 1.
    """

    learners: tuple[Learner, ...]
    within_sharpness: float
    between_sharpness: float
    loss_multipliers: Mapping[str, float] = field(default_factory=dict)


def _vary_best_view(*overrides: Mapping[str, Any]) -> ViewSelector:
    """Return a selector of the best view, once with each of `overrides`. It is empty in the first round."""
    return lambda state: [replace(state.views[0], **kw) for kw in overrides] if state.best_losses else []


# Overrides of `View` fields. The `_LINEAR` ones disable the asinh transforms, which would distort a linear
# relation to the target, and the differences between columns.
_LINEAR_FEATURES: dict[str, Any] = {"is_unskewed": False}
_LINEAR = _LINEAR_FEATURES | {"has_log_target": False}
_ARD = {"metric_learner": metric_learning.ARD_METRIC}
_CORRELATION = {"metric_learner": metric_learning.CORRELATION_METRIC}
_GRADIENT = {"metric_learner": metric_learning.GRADIENT_METRIC}
_NEIGHBOR = {"metric_learner": metric_learning.NEIGHBOR_METRIC}

# The Gaussian process is cheap and fits most tables well, so it runs in the first round and ranks the views.
# The SVM grids span the hyperparameters that were best on the development datasets.
CLASSIFICATION_SPACE = SearchSpace(
    learners=(
        PerViewLearner(GPCandidate, lambda state: [view for view in state.views if view.is_unskewed]),
        PerViewLearner(LinearCandidate, _vary_best_view(_LINEAR)),
        PerViewLearner(GPCandidate, _vary_best_view(_LINEAR_FEATURES | _NEIGHBOR)),
        SVMLearner(
            _vary_best_view(_LINEAR, _CORRELATION, _ARD),
            gammas={"rbf": (1 / 16, 1 / 4, 1), "laplacian": (1 / 4, 1)},
            C=(1 / 4, 1, 4, 16, 64, 256),
        ),
    ),
    within_sharpness=constants.WITHIN_GROUP_SHARPNESS["classification"],
    between_sharpness=constants.BETWEEN_GROUP_SHARPNESS["classification"],
)
REGRESSION_SPACE = SearchSpace(
    learners=(
        PerViewLearner(GPCandidate, lambda state: state.views),
        PerViewLearner(LinearCandidate, _vary_best_view(_LINEAR, {})),
        PerViewLearner(GPCandidate, _vary_best_view(_LINEAR_FEATURES | _GRADIENT, _NEIGHBOR)),
        SVMLearner(
            _vary_best_view(_ARD),
            gammas={"rbf": (1 / 64, 1 / 16, 1 / 4, 1), "laplacian": (1 / 16, 1 / 4)},
            C=(1 / 4, 1, 4, 16, 64, 256, 1024),
            epsilons=(0.1, 0.02, 0.004),
        ),
    ),
    within_sharpness=constants.WITHIN_GROUP_SHARPNESS["regression"],
    between_sharpness=constants.BETWEEN_GROUP_SHARPNESS["regression"],
    loss_multipliers={"linear": constants.LINEAR_REGRESSION_LOSS_MULTIPLIER},
)
