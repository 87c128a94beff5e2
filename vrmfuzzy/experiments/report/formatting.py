"""Sentences and text tables from the content of metrics.json, shared by the terminal and all reports."""

from collections import Counter
from collections.abc import Callable, Iterator

from vrmfuzzy._utils.formatting import TextTable, format_number
from vrmfuzzy.experiments.values import MetricsDict
from vrmfuzzy.metrics import METRICS

# Labels of config keys, for axes and table headers. In other keys, underscores become spaces.
_KEY_LABELS = {
    "C": "penalty C",
    "epsilon": "tube width \N{GREEK SMALL LETTER EPSILON}",
    "fuzzifier": "fuzzifier p",
    "gamma": "kernel \N{GREEK SMALL LETTER GAMMA}",
    "gamma_times_d": "kernel \N{GREEK SMALL LETTER GAMMA} \N{MULTIPLICATION SIGN} features",
    "gaps": "fraction of missing values",
    "max_iter": "maximum iterations",
    "n_estimators": "ensemble size",
    "n_neighbors": "neighbors k",
    "per_class": "points per class",
    "points": "training points",
    "radius": "radius rule",
    "rho": "radius factor \N{GREEK SMALL LETTER RHO}",
    "side": "side of the square",
    "sigma2": "kernel width \N{GREEK SMALL LETTER SIGMA}²",
    "tol": "tolerance",
    "train_rows": "training rows",
}
ACROSS_DATASETS_NOTE = (
    "Ratios are geometric means over the datasets, with 95% intervals; p is after Holm's correction. "
    "Wins and losses count datasets, and in parentheses those that are significant after that correction."
)


def format_sweep_value(value: object) -> str:
    """Format one value of a swept key. A list is a tuning grid."""
    if isinstance(value, list):
        return "tuned in " + "/".join(map(format_sweep_value, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def format_mean_interval(bounds: MetricsDict, sign: str = "") -> str:
    """Format `bounds` as "mean [low, high]", or as the mean alone. `sign="+"` shows positive signs."""
    mean = format_number(bounds["mean"], sign)
    if bounds["low"] is None:
        return mean
    return f"{mean} [{format_number(bounds['low'], sign)}, {format_number(bounds['high'], sign)}]"


def _strip_section(dotted_key: str) -> str:
    return dotted_key.partition(".")[2] or dotted_key


def format_key_label(dotted_key: str) -> str:
    """Return the axis label of a swept key, such as "penalty C" for "model.C"."""
    model, _, key = _strip_section(dotted_key).rpartition(".")
    return (model and f"{model}: ") + _KEY_LABELS.get(key, key.replace("_", " "))


def format_sweep_point(point: MetricsDict, format_key: Callable[[str], str] = _strip_section) -> str:
    """Format a sweep point as "key = value, ..."."""
    return ", ".join(f"{format_key(key)} = {format_sweep_value(value)}" for key, value in point.items())


def _format_loss_label(metric: str) -> str:
    return ("1 - " if METRICS[metric].higher_is_better else "") + METRICS[metric].label


def count_distinct_draws(metrics: MetricsDict) -> list[int]:
    """Return the number of distinct draws in each setting."""
    return [setting.get("distinct_draws", metrics["repeats"]) for setting in metrics["settings"]]


def format_draw_count(metrics: MetricsDict) -> str:
    """Format the sample size of the means: "30 draws", or "1 to 30 distinct draws" if some are duplicates."""
    low, high = min(count_distinct_draws(metrics)), max(count_distinct_draws(metrics))
    count = f"{high}" if low == high else f"{low} to {high}"
    return f"{count}{' distinct' if low < metrics['repeats'] else ''} draw{'s' if high > 1 else ''}"


def has_intervals(metrics: MetricsDict) -> bool:
    """Return whether any setting has the two distinct draws that a confidence interval needs."""
    return max(count_distinct_draws(metrics)) > 1


def describe_duplicate_draws(metrics: MetricsDict) -> list[str]:
    """Return one warning if any setting has duplicate draws, and otherwise an empty list."""
    counts, repeats = count_distinct_draws(metrics), metrics["repeats"]
    if (min_count := min(counts)) == repeats:
        return []
    point = format_sweep_point(metrics["settings"][counts.index(min_count)]["at"])
    location = point and f" at {point}"
    if min_count == 1:
        message = f"All {repeats:,} draws are the same{location}, and one draw gives no interval or verdict. "
        message += "Make the dataset random, as `jitter` does for spirals."
    else:
        message = f"Only {min_count:,} of the {repeats:,} draws differ{location}, and duplicates count once."
    other_count = sum(count < repeats for count in counts) - 1
    return [f"{message} Other settings with duplicates: {other_count}." if other_count else message]


def build_single_run_table(metrics: MetricsDict, metric_names: tuple[str, ...]) -> TextTable:
    """Tabulate the scores and the main parameters of each model in a single run."""
    rows = []
    for name, record in metrics["models"].items():
        scores = [format_number(record[metric]) for metric in metric_names]
        parameters = [record.get(key, "-") for key in ("C", "gamma", "support_vectors")]
        cells = [f"{value:.4g}" if isinstance(value, int | float) else str(value) for value in parameters]
        rows.append([name, *scores, *cells, format_number(record.get("radius_mean"))])
    labels = [METRICS[metric].label for metric in metric_names]
    return TextTable(["model", *labels, "C", "gamma", "SVs", "mean radius"], rows)


def _build_grouped_table(
    settings: list[MetricsDict], header: list[str], iter_rows: Callable[[MetricsDict], Iterator[list[str]]]
) -> TextTable:
    """Concatenate the rows of all `settings`, with the swept values in front of each one's first row."""
    rows = [
        [*("" if index else format_sweep_value(value) for value in setting["at"].values()), *row]
        for setting in settings
        for index, row in enumerate(iter_rows(setting))
    ]
    return TextTable([*map(format_key_label, settings[0]["at"]), *header], rows)


def build_means_table(metrics: MetricsDict, metric_names: tuple[str, ...]) -> TextTable:
    """Tabulate the mean and the confidence interval of each metric, by setting and model."""

    def iter_rows(setting: MetricsDict) -> Iterator[list[str]]:
        for name, model in setting["models"].items():
            yield [name, *(format_mean_interval(model[metric]) for metric in metric_names)]

    header = ["model", *(METRICS[metric].label for metric in metric_names)]
    return _build_grouped_table(metrics["settings"], header, iter_rows)


def build_pairs_table(metrics: MetricsDict) -> TextTable:
    """Tabulate the paired difference and the win, tie and loss rates of each pair of models."""

    def iter_rows(setting: MetricsDict) -> Iterator[list[str]]:
        for pair in setting["pairs"]:
            rates = ["-" if pair[key] is None else f"{pair[key]:.0%}" for key in ("wins", "ties", "losses")]
            yield [pair["model"], pair["versus"], format_mean_interval(pair["difference"], "+"), *rates]

    label = METRICS[metrics["metric"]].label
    header = ["model", "versus", f"difference in {label}", "wins", "ties", "losses"]
    return _build_grouped_table(metrics["settings"], header, iter_rows)


def build_cross_dataset_tables(metrics: MetricsDict) -> list[TextTable]:
    """Return the tables of loss ratios and of mean ranks. Both need several datasets and several models."""

    def iter_ratios(group: MetricsDict) -> Iterator[list[str]]:
        for pair in group["pairs"]:
            is_partial = pair["ratios"] < pair["wins"] + pair["ties"] + pair["losses"]
            ratio = format_mean_interval(pair["ratio"]) + (f" on {pair['ratios']}" if is_partial else "")
            counts = [f"{pair[key]} ({pair[f'clear_{key}']})" for key in ("wins", "losses")]
            yield [pair["model"], pair["versus"], ratio, format_number(pair["p"]), *counts]

    def iter_ranks(group: MetricsDict) -> Iterator[list[str]]:
        return ([name, f"{rank:.2f}"] for name, rank in group["mean_ranks"].items())

    if not (groups := metrics.get("across_datasets")) or not groups[0]["pairs"]:
        return []
    header = ["model", "versus", f"ratio of {_format_loss_label(metrics['metric'])}", "p", "wins", "losses"]
    ratios = _build_grouped_table(groups, header, iter_ratios)
    return [ratios, _build_grouped_table(groups, ["model", "mean rank"], iter_ranks)]


def _format_claim_result(claim: MetricsDict) -> list[str]:
    """Format the measured values, the effect, and the upper bound that the effect must satisfy."""
    label, effect = _format_loss_label(claim["metric"]), claim["effect"]
    if claim.get("across_datasets"):
        measured = f"ratio of {label} on {claim['ratios']} datasets"
        return [measured, format_mean_interval(effect), f"< {claim['factor']:g}"]
    measured, sign = f"{label} {format_number(claim['value']['mean'])}", ""
    if claim["versus"] is not None:
        factor = "" if claim["factor"] == 1 else f"{claim['factor']:g} \N{MULTIPLICATION SIGN} "
        measured, sign = f"{measured} vs {factor}{format_number(claim['versus_value']['mean'])}", "+"
    return [measured, format_mean_interval(effect, sign), f"< {claim['below']:g}"]


def build_claims_table(metrics: MetricsDict) -> TextTable:
    """Tabulate the verdicts. A claim's text appears only in the first of its consecutive rows."""
    rows, previous_text = [], None
    for claim in metrics["claims"]:
        text = "" if claim["says"] == previous_text else claim["says"]
        points = " vs ".join(format_sweep_point(claim[key]) for key in ("at", "versus_at") if claim[key])
        rows.append([text, points, *_format_claim_result(claim), claim["verdict"] or "no verdict"])
        previous_text = claim["says"]
    return TextTable(["claim", "where", "measured", "effect [95% interval]", "needs", "verdict"], rows)


def describe_best_model(metrics: MetricsDict) -> str:
    """Return a sentence on which model has the best mean, and on whether its lead is significant."""
    metric, settings = metrics["metric"], metrics["settings"]
    if len(settings[0]["models"]) < 2 or not has_intervals(metrics):
        return "A comparison needs two models and two distinct draws."
    label = METRICS[metric].label
    rank, direction = ("highest", "above") if METRICS[metric].higher_is_better else ("lowest", "below")
    results = [_find_best_model(setting, metric) for setting in settings]
    if len(settings) > 1:
        wins = Counter(best for best, tied in results if not tied)
        counts = "; ".join(f"{name} ({count})" for name, count in wins.most_common())
        sentence = f"In {wins.total()} of {len(settings)} settings one model clearly has the {rank} {label}"
        return f"{sentence}: {counts}." if wins else f"{sentence}."
    best, tied = results[0]
    mean = format_number(settings[0]["models"][best][metric]["mean"])
    sentence = f"The {rank} mean {label} is that of {best}, {mean}"
    if tied:
        return f"{sentence}, but it does not differ significantly from: {', '.join(tied)}."
    return f"{sentence}, clearly {direction} that of each other model."


def _find_best_model(setting: MetricsDict, metric: str) -> tuple[str, list[str]]:
    """Return the model with the best mean, and the models that it does not beat significantly."""
    means = {name: model[metric]["mean"] for name, model in setting["models"].items()}
    sign = -1 if METRICS[metric].higher_is_better else 1
    best = min(means, key=lambda name: (means[name] is None, sign * (means[name] or 0)))
    tied = []
    for pair in setting["pairs"]:
        bounds = pair["difference"]["low"], pair["difference"]["high"]
        for key, other_key, direction in ("model", "versus", sign), ("versus", "model", -sign):
            if pair[key] == best and any(bound is None or direction * bound >= 0 for bound in bounds):
                tied.append(pair[other_key])
    return best, tied
