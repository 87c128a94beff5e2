"""Aggregation of a study's trials into the content of metrics.json: summaries, comparisons and verdicts."""

from itertools import batched, combinations

import numpy as np
import pandas as pd

from vrmfuzzy.experiments.config.loading import Config
from vrmfuzzy.experiments.config.schema import Claim
from vrmfuzzy.experiments.report import across_datasets, statistics
from vrmfuzzy.experiments.report.across_datasets import PairedLosses, compare_across_datasets
from vrmfuzzy.experiments.report.statistics import compare_paired_scores, compute_mean_interval
from vrmfuzzy.experiments.running.checkpoint import CheckpointStore
from vrmfuzzy.experiments.values import ConfigMapping, MetricsDict, round_floats
from vrmfuzzy.metrics import METRICS

_BATCH_SIZE = 2_000  # Trials held as dicts at one time, since those take far more memory than a DataFrame.


def read_trials(config: Config, store: CheckpointStore) -> pd.DataFrame:
    """Return one row per trial, sorted by setting, draw and model regardless of the completion order."""
    rows = (
        {"setting": setting_index, "draw": draw_index, "model": name, **record}
        for setting_index, draw_index, records in store.iter_draws(config.options.repeats)
        for name, record in zip(config.model_names, records, strict=True)
    )
    trials = pd.concat(map(pd.DataFrame, batched(rows, _BATCH_SIZE, strict=False)), ignore_index=True)
    leading = ["setting", "draw", "model", *config.metric_names]
    others = trials.columns.drop([*leading, "failure"], errors="ignore")
    return trials.reindex(columns=[*leading, *others, "failure"])


class TrialTable:
    """All trials of a study. In its methods, `setting` is an index into `config.settings`.

    Parameters
    ----------
    config : Config
        The study.
    trials : DataFrame
        The output of `read_trials`, with a row for every setting, draw and model.
    """

    def __init__(self, config: Config, trials: pd.DataFrame) -> None:
        self.config, self.trials = config, trials.drop(columns="digest")
        shape = (len(config.settings), config.options.repeats, len(config.model_names))
        self._row_indices = np.arange(len(trials)).reshape(shape)
        self._digests = trials["digest"].to_numpy()[self._row_indices[:, :, 0]]
        self._points = [setting.sweep_point for setting in config.settings]

    def find_original_draws(self, *settings: int) -> np.ndarray:
        """Return, for each draw, the index of the first draw with the same rows in all of `settings`."""
        digests = self._digests[list(settings)].T
        _, first_indices, inverse = np.unique(digests, axis=0, return_index=True, return_inverse=True)
        return first_indices[inverse]

    def get_column_values(self, column: str, setting: int, model: str) -> np.ndarray:
        """Return the values of `column` in shape (n_draws,), with NaN where a trial has none."""
        rows = self._row_indices[setting, :, self.config.model_names.index(model)]
        if column not in self.trials:
            return np.full(len(rows), np.nan)
        return self.trials[column].iloc[rows].to_numpy(float, na_value=np.nan)

    def compute_metrics(self) -> MetricsDict:
        """Return the content of metrics.json."""
        config = self.config
        metrics = {
            "metric": config.metric_names[0],
            "repeats": config.options.repeats,
            "settings": [self._summarize_setting(index) for index in range(len(config.settings))],
            "claims": [result for claim in config.claims for result in self._evaluate_claim(claim)],
        }
        if len(config.datasets) > 1:
            metrics["across_datasets"] = list(map(self._summarize_datasets, self._list_shared_points()))
        return round_floats(metrics)

    def _get_scores(self, metric: str, setting: int, model: str, originals: np.ndarray) -> np.ndarray:
        """Return one score per distinct draw. The scores of duplicate draws are averaged."""
        return pd.Series(self.get_column_values(metric, setting, model)).groupby(originals).mean().to_numpy()

    def _get_losses(self, metric: str, setting: int, model: str, originals: np.ndarray) -> np.ndarray:
        scores = self._get_scores(metric, setting, model, originals)
        return 1 - scores if METRICS[metric].higher_is_better else scores

    def _get_test_train_ratio(self, *settings: int) -> float:
        return max(self.config.settings[setting].dataset.get_test_train_ratio() for setting in settings)

    def _summarize_setting(self, setting: int) -> MetricsDict:
        names, primary = self.config.model_names, self.config.metric_names[0]
        ratio, originals = self._get_test_train_ratio(setting), self.find_original_draws(setting)
        models: dict[str, MetricsDict] = {}
        for name, rows in zip(names, self._row_indices[setting].T, strict=True):
            summary = models[name] = {"failed": int(self.trials["failure"].iloc[rows].notna().sum())}
            for metric in self.config.metric_names:
                interval = compute_mean_interval(self._get_scores(metric, setting, name, originals), ratio)
                summary[metric] = {k: float(np.clip(v, *METRICS[metric].bounds)) for k, v in interval.items()}
            violations, tols = (self.get_column_values(key, setting, name) for key in ("residual", "tol"))
            if np.isfinite(violations).any():
                max_index = np.nanargmax(violations / tols)
                summary |= {"residual": float(violations[max_index]), "tol": float(tols[max_index])}
        scores = {name: self._get_scores(primary, setting, name, originals) for name in names}
        pairs = [
            {"model": model, "versus": versus}
            | compare_paired_scores(scores[model], scores[versus], ratio, METRICS[primary].higher_is_better)
            for versus, model in combinations(names, 2)
        ]
        n_distinct = len(np.unique(originals))
        duplicates = {"distinct_draws": n_distinct} if n_distinct < self.config.options.repeats else {}
        return {"at": self._points[setting], **duplicates, "models": models, "pairs": pairs}

    def _pair_losses(
        self, metric: str, model: str, point: ConfigMapping, versus: str, versus_at: ConfigMapping
    ) -> PairedLosses:
        """Pair the losses of `model` at `point` with those of `versus` at `point | versus_at`."""
        setting, other = self._points.index(point), self._points.index(point | versus_at)
        originals = self.find_original_draws(setting, other)
        first = self._get_losses(metric, setting, model, originals)
        second = self._get_losses(metric, other, versus, originals)
        return PairedLosses(first, second, self._get_test_train_ratio(setting, other))

    def _estimate_loss(self, metric: str, model: str, point: ConfigMapping, ratio: float) -> dict[str, float]:
        """Return the mean loss and its interval, corrected with the test-to-train `ratio`."""
        setting = self._points.index(point)
        losses = self._get_losses(metric, setting, model, self.find_original_draws(setting))
        return compute_mean_interval(losses, ratio)

    def _list_shared_points(self) -> list[ConfigMapping]:
        """Return the grid of the swept keys other than `dataset`, which all datasets share."""
        points = [point for point in self._points if point["dataset"] == self._points[0]["dataset"]]
        return [{key: value for key, value in point.items() if key != "dataset"} for point in points]

    def _expand_datasets(self, shared_point: ConfigMapping) -> list[ConfigMapping]:
        return [shared_point | {"dataset": label} for label in self.config.datasets]

    def _summarize_datasets(self, shared_point: ConfigMapping) -> MetricsDict:
        metric, names = self.config.metric_names[0], self.config.model_names
        points = self._expand_datasets(shared_point)
        means = [[self._estimate_loss(metric, name, p, 0.0)["mean"] for name in names] for p in points]
        ranks = dict(zip(names, across_datasets.compute_mean_ranks(np.array(means)), strict=True))
        pairs: list[MetricsDict] = [
            {"model": model, "versus": versus}
            | compare_across_datasets([self._pair_losses(metric, model, p, versus, {}) for p in points])
            for versus, model in combinations(names, 2)
        ]
        p_values = statistics.apply_holm_correction([pair["p"] for pair in pairs])
        pairs = [pair | {"p": float(p_value)} for pair, p_value in zip(pairs, p_values, strict=True)]
        return {"at": shared_point, "mean_ranks": ranks, "pairs": pairs}

    def _evaluate_claim(self, claim: Claim) -> list[MetricsDict]:
        """Return one result, with its verdict, for each sweep point that matches `claim.at`."""
        metric = claim.metric or self.config.metric_names[0]
        if claim.across_datasets:
            points, measure, bound = self._list_shared_points(), self._measure_ratio, claim.factor
        else:
            points, measure, bound = self._points, self._measure_difference, claim.below
        fields = claim.model_dump(exclude=set() if claim.across_datasets else {"across_datasets"})
        results = []
        for point in points:
            if point | claim.at == point:
                result: MetricsDict = fields | {"at": point, "metric": metric} | measure(claim, metric, point)
                results.append(result | {"verdict": statistics.decide_verdict(result["effect"], bound)})
        return results

    def _measure_difference(self, claim: Claim, metric: str, point: ConfigMapping) -> MetricsDict:
        ratio = self._get_test_train_ratio(self._points.index(point))
        value = self._estimate_loss(metric, claim.model, point, ratio)
        if claim.versus is None:
            return {"value": value, "effect": value}
        pair = self._pair_losses(metric, claim.model, point, claim.versus, claim.versus_at)
        other = self._estimate_loss(metric, claim.versus, point | claim.versus_at, pair.test_train_ratio)
        result = compare_paired_scores(pair.first, claim.factor * pair.second, pair.test_train_ratio)
        return {"value": value, "versus_value": other, "wins": result["wins"], "effect": result["difference"]}

    def _measure_ratio(self, claim: Claim, metric: str, point: ConfigMapping) -> MetricsDict:
        versus, points = str(claim.versus), self._expand_datasets(point)
        pairs = [self._pair_losses(metric, claim.model, p, versus, claim.versus_at) for p in points]
        result = compare_across_datasets(pairs)
        return {"ratios": result["ratios"], "effect": result["ratio"]}
