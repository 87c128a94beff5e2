"""The analysis of a table: a fitted model, its cross-validated error, importances and suspected outliers."""

import warnings
from dataclasses import dataclass

import numpy as np

from vrmfuzzy._utils import progress
from vrmfuzzy._utils.blas import limit_blas_threads
from vrmfuzzy.ensemble.estimators import AutoVicinalSVC, AutoVicinalSVR
from vrmfuzzy.inspection.baselines import has_skill
from vrmfuzzy.inspection.feature_groups import find_feature_groups
from vrmfuzzy.inspection.permutation_importance import PermutationImportance, compute_importances
from vrmfuzzy.inspection.suspected_outliers import SuspectedOutlier, find_suspected_outliers
from vrmfuzzy.model_selection.dependence.detection import DependenceStructure, detect_dependence
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.pipeline import evaluation
from vrmfuzzy.pipeline.evaluation_summary import EvaluationSummary
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.preprocessing.target_range import TargetRange
from vrmfuzzy.tables.dataset import TrainingTable

# Weights in the progress bar: the durations of one fold and of the inspection, relative to the final fit.
_FOLD_COST, _INSPECTION_COST = 0.8, 0.5


@dataclass(frozen=True)
class TableAnalysis:
    """The result of `analyze_table`.

    Attributes
    ----------
    table : TrainingTable
        The analyzed table.
    model : TableModel
        The model fitted to all rows.
    dependence : DependenceStructure
        The replicates or series that tuning and cross-validation respected.
    cv_result : CrossValidationResult or None
        None if there are too few rows or groups to hold any out.
    importances : list of PermutationImportance
        Computed on the inliers. Empty if the model does not beat the baselines, as it would rank noise.
    outliers : list of SuspectedOutlier
        The values to verify.
    is_inlier : ndarray of shape (n_samples,)
        True for the rows that are not in `outliers`.
    seed : int
        The random seed of the analysis.
    """

    table: TrainingTable
    model: TableModel
    dependence: DependenceStructure
    cv_result: evaluation.CrossValidationResult | None
    importances: list[PermutationImportance]
    outliers: list[SuspectedOutlier]
    is_inlier: np.ndarray
    seed: int

    def format_location(self, row: int) -> str:
        """Return the source location of the training row at index `row`, such as "line 7"."""
        index = self.table.features.index
        return f"{index.name} {index[row]}"


def analyze_table(
    table: TrainingTable,
    *,
    balanced: bool,
    seed: int,
    dependence: DependenceMode = DependenceMode.auto,
    target_range: TargetRange = "auto",
    remove_outliers: bool = True,
    use_all_folds: bool = False,
) -> TableAnalysis:
    """Fit an Auto estimator to `table`, cross-validate it and inspect it.

    With `balanced`, all classes have the same total weight. A large table is tested on only some folds,
    unless `use_all_folds` is set. `target_range` and `remove_outliers` are those of `AutoVicinalSVR`.
    """
    estimator = (
        AutoVicinalSVR(random_state=seed, target_range=target_range, remove_outliers=remove_outliers)
        if table.target.task == "regression"
        else AutoVicinalSVC(class_weight="balanced" if balanced else None, random_state=seed)
    )
    structure = detect_dependence(Observations.from_table(table), dependence).defer_series()
    rows, model = structure.observations, TableModel.from_schema(estimator, table.schema)
    fold_count = evaluation.FOLD_COUNT if use_all_folds else evaluation.count_test_folds(len(rows))
    fold_count += 0 if structure.block_positions is None else evaluation.FOLD_COUNT
    costs = [1, _FOLD_COST * fold_count, _INSPECTION_COST]
    fitting, testing, inspecting = progress.split_stage("Fitting", costs)
    with fitting:
        X = model.fit_encode(rows.X, rows.target.written, **rows.get_fit_params())
    if len(X) < len(rows):  # the fit dropped a row, but inspection needs all of them
        with warnings.catch_warnings(action="ignore"):  # the fit has already warned
            X = model.encode(rows.X)
    with testing:
        cv = evaluation.cross_validate_model(
            model,
            rows,
            balanced=balanced,
            seed=seed,
            use_all_folds=use_all_folds,
            block_positions=structure.block_positions,
        )
    with inspecting, progress.use_callback(None), limit_blas_threads():
        outliers, importances = find_suspected_outliers(model, X, rows, cv), []
        is_inlier = ~np.isin(np.arange(len(rows)), [outlier.row for outlier in outliers])
        if cv is not None and has_skill(inlier_cv := cv.filter_rows(is_inlier)):
            groups = find_feature_groups(model.encoding_, X[is_inlier])
            importances = compute_importances(inlier_cv, groups, seed)
    if cv is not None:
        top_features = tuple(importance.label for importance in importances if importance.is_significant)
        model.set_evaluation(EvaluationSummary(cv.estimate, top_features))
    return TableAnalysis(table, model, structure, cv, importances, outliers, is_inlier, seed)
