"""Parsing of a column of dates, times of day or numbers, in order to rank the rows by time."""

import numpy as np
import pandas as pd

from vrmfuzzy.exceptions import InputError, Option
from vrmfuzzy.tables.parsing.column import Column

_NUMERIC_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%m %Y")
_DATE_FORMATS = (*_NUMERIC_FORMATS, "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %Y")
_DATE_AND_TIME = r"^(.*?)[ t,]*(?:(\d+):([0-5]\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?)?$"
_SAMPLE_SIZE = 100  # This many cells rule out most formats at little cost.
_ADVICE = "Write dates as 2024-01-31."


def parse_time_ranks(column: Column) -> np.ndarray:
    """Return the dense rank in time of each row, starting at 0."""
    if column.is_numeric and not column.numbers.is_invalid.any():
        column.check_numeric()
        candidates = [column.numbers.values]
    else:
        cells = column.parse_categories(str.strip)
        candidates = [times[cells.codes] for times in _parse_all_formats(pd.Series(cells.names))]
    if (is_invalid := min(map(np.isnan, candidates), key=np.sum)).any():
        cell = column.cells.iloc[int(is_invalid.argmax())]
        text = "an empty cell" if pd.isna(cell) or not str(cell).strip() else repr(str(cell)[:60])
        problem = f" needs a date, time or number in each row, all in one format; got {text}. {_ADVICE}"
        raise InputError(Option("order"), problem, location=column.locate_first(is_invalid))
    rankings = [np.unique(times, return_inverse=True)[1] for times in candidates if not np.isnan(times).any()]
    # If several formats fit, those by which the file is sorted are preferred.
    monotonic = [ranks for ranks in rankings if (np.diff(ranks) >= 0).all() or (np.diff(ranks) <= 0).all()]
    first, *others = monotonic or rankings
    if any((ranks != first).any() for ranks in others):
        problem = f": in {column.name!r}, it is not clear which number is the day. {_ADVICE}"
        raise InputError(Option("order"), problem)
    return first


def _parse_all_formats(texts: pd.Series) -> list[np.ndarray]:
    """Return `texts` in seconds for each possible format, with NaN where a text does not match it."""
    iso = _parse_seconds(texts.where(texts.str.match(r"\d{4}-"), ""), "ISO8601")
    if not np.isnan(iso).any():
        return [iso]
    days, *clock, am_pm = (s for _, s in texts.str.casefold().str.extract(_DATE_AND_TIME).fillna("").items())
    hours, minutes, seconds = (pd.to_numeric(part, errors="coerce").fillna(0).to_numpy() for part in clock)
    hours = np.where(am_pm == "", hours, hours % 12 + 12 * (am_pm == "pm"))
    time = 3600 * hours + 60 * minutes + seconds
    days = days.str.replace(r"[-/., ]+", " ", regex=True).str.replace(r"([a-z]{3})[a-z]+", r"\1", regex=True)
    formats = [fmt for fmt in _DATE_FORMATS if not np.isnan(_parse_seconds(days[:_SAMPLE_SIZE], fmt)).all()]
    time_only = np.where((days == "") & (clock[0] != ""), time, np.nan)
    # Numbers are a candidate too, so that an error message locates the one invalid cell among them.
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float)
    return [iso, time_only, numbers, *(_parse_seconds(days, fmt) + time for fmt in formats)]


def _parse_seconds(texts: pd.Series, date_format: str) -> np.ndarray:
    timestamps = pd.to_datetime(texts, format=date_format, errors="coerce", utc=True)
    return (timestamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
