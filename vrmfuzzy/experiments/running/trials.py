"""Running trials. A trial is one model on one draw, and all trials of a draw run on the same worker."""

import warnings
from dataclasses import dataclass

from sklearn.exceptions import ConvergenceWarning

from vrmfuzzy._utils import progress
from vrmfuzzy._utils.blas import limit_blas_threads
from vrmfuzzy.exceptions import FitError, InputError
from vrmfuzzy.experiments.config.loading import Config, Setting
from vrmfuzzy.experiments.config.models import ModelSpec
from vrmfuzzy.experiments.config.schema import Folds
from vrmfuzzy.experiments.datasets.draws import Draw, make_draw_rng
from vrmfuzzy.experiments.plugins import describe_exception
from vrmfuzzy.experiments.running.fitting import FittedModel, ModelFitter
from vrmfuzzy.experiments.running.tuning import tune_and_fit
from vrmfuzzy.experiments.values import TrialRecord, round_floats
from vrmfuzzy.metrics import CONFIDENCE_METRICS, METRICS, compute_confidence_metrics

FinishedDraw = tuple[int, int, list[TrialRecord]]  # The setting index, the draw index and a record per model.
# A tuned parameter with one of these names is recorded with the prefix "chosen_".
_RESERVED_COLUMNS = {"setting", "draw", "model", "digest", "failure", "residual", *METRICS}


@dataclass(frozen=True)
class SingleRunResult:
    """The only draw of a config that is not a study, with its fitted models and records by model name."""

    draw: Draw
    fitted_models: dict[str, FittedModel]
    records: dict[str, TrialRecord]


def run_single_draw(config: Config, thread_count: int | None) -> SingleRunResult:
    """Fit and score every model on draw 0, in this process. The first failure raises an exception."""
    setting = config.settings[0]
    fitter = _create_fitter(setting, config.options.seed, 0, thread_count)
    result = SingleRunResult(fitter.draw, {}, {})
    for index, (name, model) in enumerate(setting.models.items()):
        progress.report_progress(config.name, index, len(setting.models))
        try:
            fitted, record = _run_trial(model, fitter, config.options.folds, config.metric_names)
        except MemoryError:
            raise
        except Exception as error:
            error_type = InputError if isinstance(error, InputError) else FitError
            raise error_type(f"{config.path}: model {name!r}: {describe_exception(error)}") from None
        if selected := getattr(fitted.estimator, "selected_", None):
            record["selected"] = round_floats(selected)
        result.fitted_models[name], result.records[name] = fitted, record
        progress.report_progress(config.name, index + 1, len(setting.models))
    return result


@dataclass(frozen=True)
class PendingDraw:
    """Everything that a worker needs for one draw. It includes the table, so the worker reads no file."""

    setting: Setting
    setting_index: int
    draw_index: int
    seed: int
    folds: Folds
    metric_names: tuple[str, ...]

    def run_trials(self) -> FinishedDraw:
        """Sample the draw and run every model on it. A failed trial's record has the key "failure"."""
        # With one BLAS thread, rounding does not depend on the number of workers.
        with progress.use_callback(None), limit_blas_threads():
            try:
                fitter = _create_fitter(self.setting, self.seed, self.draw_index, thread_count=1)
                digest = fitter.draw.compute_digest()
                records = [self._try_trial(model, fitter) for model in self.setting.models.values()]
            except InputError as error:
                digest = self.draw_index  # A draw without rows must not count as a duplicate.
                records = [{"failure": str(error)}] * len(self.setting.models)
        return self.setting_index, self.draw_index, [record | {"digest": digest} for record in records]

    def _try_trial(self, model: ModelSpec, fitter: ModelFitter) -> TrialRecord:
        try:
            return _run_trial(model, fitter, self.folds, self.metric_names)[1]
        except Exception as error:  # No exception may abort the other trials.
            return {"failure": describe_exception(error)}


def _create_fitter(setting: Setting, seed: int, draw_index: int, thread_count: int | None) -> ModelFitter:
    rng = make_draw_rng(seed, draw_index)
    draw = setting.dataset.sample_draw(rng)
    return ModelFitter(draw, int(rng.integers(2**31)), thread_count)


def _run_trial(
    model: ModelSpec, fitter: ModelFitter, folds: Folds, metric_names: tuple[str, ...]
) -> tuple[FittedModel, TrialRecord]:
    # Non-convergence of the final fit is reported later, from the record's "residual".
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = tune_and_fit(model, fitter, folds)
    X, target = fitter.draw.test.X, fitter.draw.test.target
    record: TrialRecord = {**target.compute_metrics(fitted.predict(X))}
    if names := [name for name in metric_names if name in CONFIDENCE_METRICS]:  # Valid only for classes.
        probabilities = fitted.predict_per_class("predict_proba", X, target.classes.labels)
        decisions = fitted.predict_per_class("decision_function", X, target.classes.labels)
        scores = compute_confidence_metrics(target.classes, probabilities, decisions)
        record |= {name: scores[name] for name in names}
    for key in model.parameter_grid:
        record[f"chosen_{key}" if key in _RESERVED_COLUMNS else key] = fitted.parameters[key]
    if svm := fitted.svm:
        record |= {
            "C": float(svm.C_),
            "gamma": float(svm.gamma_),
            "rho": None if svm.radius == "none" or callable(svm.radius) else float(svm.rho_),
            "support_vectors": len(svm.support_),
            "radius_min": float(svm.radii_.min()),
            "radius_mean": float(svm.radii_.mean()),
            "radius_max": float(svm.radii_.max()),
            # An upper bound on the KKT violation, whose digits below `tol` depend on the CPU.
            "residual": max(svm.residual_, float(svm.tol)),
            "tol": float(svm.tol),
        }
    return fitted, round_floats(record)
