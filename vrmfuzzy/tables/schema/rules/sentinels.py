"""Numbers that stand for a missing value, such as -999."""

import re
from collections import Counter

import numpy as np

from vrmfuzzy.exceptions import Option
from vrmfuzzy.tables.parsing.column import Column
from vrmfuzzy.tables.schema.draft import SchemaDraft
from vrmfuzzy.tables.schema.sentinels import NEGATIVE_SENTINEL_BOUND, describe_sentinels, find_sentinels

_MAX_CODES = 3  # Surveys use a few adjacent codes, such as -7, -8 and -9.
_MIN_TIES = 3  # Codes without a sentinel's digits must occur this often to be suspected.
_MIN_DISTINCT = 5  # Fewer distinct values are levels, which may have any spacing.
_MIN_STD_DISTANCE = 5  # Of such codes from the other values, in their standard deviations.
_CODE = re.compile("9+[5-9]|88+|77+|32767|65535")  # Other positive extremes are far more often real.
_FILL_RATIO = 1e6  # Of a fill value such as 1e20 to the other values. It need not repeat.
_MIN_UNREACHABLE_RATIO = 9  # A column cannot reach this multiple of its maximum, as percentages do not 999.
_SAMPLE_SIZE = 1_000  # This many rows give the spread of a column of any length.


def _find_tied_extremes(values: np.ndarray) -> list[float]:
    """Return the few repeated integers, such as -200 or 997, that lie apart at one end of `values`."""
    for sign, ufunc in (-1, np.fmin), (1, np.fmax):
        if not float(ufunc.reduce(values, initial=np.nan)).is_integer():
            continue
        sample = np.append(values[:: len(values) // _SAMPLE_SIZE + 1], ufunc.reduce(values))
        levels = sign * np.unique(sign * sample[~np.isnan(sample)])
        for count in range(min(_MAX_CODES, len(levels) - _MIN_DISTINCT), 0, -1):
            codes, nearest = levels[-count:], levels[-count - 1]
            others, gap = sample[sign * sample <= sign * nearest], abs(codes[0] - nearest)
            ratio = abs(codes[0]) / max(np.abs(others).max(), 1)
            is_apart = gap > _MIN_STD_DISTANCE * others.std() and (
                codes[0] <= 0 or ratio > _FILL_RATIO or _CODE.fullmatch(f"{codes[0]:.0f}") is not None
            )
            is_out_of_domain = codes[0] < 0 <= nearest and gap > max(
                _MAX_CODES, others.std() * (codes[0] > -9)
            )
            counts = (
                [np.count_nonzero(values == code) for code in codes] if is_apart or is_out_of_domain else [0]
            )
            is_tied = sum(counts) >= _MIN_TIES * max(1, count - 1) or (is_apart and ratio > _FILL_RATIO)
            # The sample may lack the values next to the codes.
            if (
                is_tied
                and not (codes % 1).any()
                and (sign * values > sign * codes[0] - gap / 2).sum() == sum(counts)
            ):
                return codes.tolist()
    return []


def _is_unreachable(sentinel: float, others: np.ndarray, column: Column) -> bool:
    """Return whether a sentinel with conventional digits cannot be a real value among `others`."""
    # A table that leaves some cells blank has another way to write a missing value.
    is_far = sentinel > _MIN_UNREACHABLE_RATIO * np.abs(others).max(initial=0)
    return sentinel < 0 or (is_far and not np.isnan(column.numbers.values).any())


def infer_sentinels(draft: SchemaDraft) -> None:
    """Accept a sentinel that its column cannot reach or that several columns use, and ask about others."""
    candidates = []
    for column in draft.iter_columns(None, "feature", "target", "error", "ignored"):
        name, fields = column.name, draft.fields[column.name]
        is_class_label = name == draft.target_name and fields.get("type") == "category"
        if "sentinels" in fields or not (draft.is_numeric(name) or (is_class_label and column.is_numeric)):
            continue
        values = (numbers := draft.get_censored_column(name).numbers).mask_censored(numbers.values)
        conventional = find_sentinels(values, name)
        if is_class_label:  # Among declared classes, 99 is a label.
            conventional = [value for value in conventional if value <= NEGATIVE_SENTINEL_BOUND]
        if sentinels := conventional or _find_tied_extremes(values):
            candidates.append((column, values, sentinels, bool(conventional)))

    column_counts = Counter(value for _, _, sentinels, _ in candidates for value in sentinels)
    for column, values, sentinels, is_conventional in candidates:
        if sentinels == [0] and column_counts[0] == 1:  # 0 is real far more often than not.
            continue
        name, others = column.name, values[~np.isin(values, sentinels) & ~np.isnan(values)]
        texts = [f"{value:.12g}" for value in sentinels]
        draft.sentinel_warnings[name] = describe_sentinels(column, values, sentinels)
        if any(
            ((x <= NEGATIVE_SENTINEL_BOUND or is_conventional) and column_counts[x] > 1)
            or (is_conventional and _is_unreachable(x, others, column))
            for x in sentinels
        ):
            draft.assign(name, f"{', '.join(texts)} means missing", sentinels=tuple(sentinels))
            continue
        draft.fields[name]["sentinels"] = tuple(sentinels)  # Later rules need the other values.
        draft.ask(
            name,
            f"has {', '.join(texts)} on {column.get_location(int(np.isin(values, sentinels).argmax())).row}, "
            f"far from its other values ({others.min():.6g} to {others.max():.6g})",
            (Option("missing", [f"{name}={text}" for text in texts]), "if that means a missing value"),
            (Option("keep", [name]), "if it is real"),
            key="sentinels",
        )
