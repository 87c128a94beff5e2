"""The training data of the search, and its preprocessed views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from numpy import ndarray

from vrmfuzzy._utils.parallel import map_in_threads
from vrmfuzzy.ensemble.learners.protocol import View
from vrmfuzzy.ensemble.learners.training_set import TrainingSet
from vrmfuzzy.ensemble.regression_data import RegressionData
from vrmfuzzy.preprocessing.asinh import AsinhTransform
from vrmfuzzy.preprocessing.target_transform import TargetTransform
from vrmfuzzy.preprocessing.transforms import Metric, Scaler, SoftClip, TransformChain

TrainingSets = Mapping[tuple[str, bool], TrainingSet]  # By `View.data_key`.


@dataclass(frozen=True)
class FittedView:
    """The training rows in one view, and the transform that maps other standardized rows to that view."""

    training: TrainingSet
    transform: TransformChain
    metric: Metric | None = None  # The last step of `transform`, if the view has a metric learner.


@dataclass(frozen=True)
class SearchProblem:
    """The standardized training sets from which all views derive. Indexing selects rows.

    `asinh_transforms` has one transform per error model. They do not depend on the target, so all folds and
    the final fit share them. In regression, `source` has the unweighted targets, from which a fold builds its
    own training sets on the same `links`. Thus no held-out target affects its weights.
    """

    training_sets: TrainingSets
    asinh_transforms: Mapping[str, AsinhTransform]
    source: RegressionData | None = None
    links: Mapping[bool, TargetTransform] = field(default_factory=dict)

    @classmethod
    def from_training_sets(cls, sets: TrainingSets) -> SearchProblem:
        """Fit the asinh transforms to `sets`."""
        features = {name: sets[name, False].vicinities.centres for name, _ in sets}
        return cls(sets, {name: AsinhTransform.fit(X) for name, X in features.items()})

    @property
    def default_set(self) -> TrainingSet:
        """The training set with the posterior error model and no logarithm, which always exists."""
        return self.training_sets["posterior", False]

    def list_base_views(self) -> list[View]:
        """List the views without a metric. A logarithmic target gets unskewed features, as in a power law."""
        views = (View(name, unskew, log) for name, log in self.training_sets for unskew in (False, True))
        return [view for view in views if view.is_unskewed or not view.has_log_target]

    def __getitem__(self, indices: ndarray) -> SearchProblem:
        if self.source is not None:
            source = self.source[indices]
            return replace(self, training_sets=source.build_training_sets(self.links), source=source)
        return replace(self, training_sets={key: data[indices] for key, data in self.training_sets.items()})

    def fit_base_view(self, view: View) -> FittedView:
        """Fit the preprocessing of `view`, without its metric."""
        asinh_steps = (self.asinh_transforms[view.error_model],) if view.is_unskewed else ()
        source = self.training_sets[view.data_key]
        training = source.apply_transform(TransformChain(asinh_steps))
        scaler = Scaler.fit(training.vicinities.centres, training.loss_weights)
        chain = TransformChain((SoftClip.fit(source.vicinities.centres), *asinh_steps, scaler))
        return FittedView(training.apply_transform(scaler), chain)


class ViewCache(dict[View, FittedView]):
    """The views of one problem, each fitted on first access so that its candidates share cached results."""

    def __init__(self, problem: SearchProblem) -> None:
        self.problem = problem

    def __missing__(self, view: View) -> FittedView:
        if view.metric_learner is None:
            return self.setdefault(view, self.problem.fit_base_view(view))
        base = self[view.base_view]
        metric = view.metric_learner.fit(base.training)
        chain = TransformChain((*base.transform.steps, metric))
        return self.setdefault(view, FittedView(base.training.apply_transform(metric), chain, metric))


def fit_views(caches: Sequence[ViewCache], views: Sequence[View], n_jobs: int | None) -> None:
    """Fit `views` in all `caches`, base views first, so that concurrent candidates never fit one twice."""
    for unique_views in dict.fromkeys(view.base_view for view in views), dict.fromkeys(views):
        map_in_threads(lambda item: item[1][item[0]], product(unique_views, caches), n_jobs)
