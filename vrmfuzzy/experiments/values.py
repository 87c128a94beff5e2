"""The JSON-like value types of configs and results, and the base class of config sections."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from vrmfuzzy import limits

type JsonValue = bool | int | float | str | Sequence[JsonValue] | Mapping[str, JsonValue] | None
TrialRecord = dict[str, JsonValue]  # The metrics and the selected parameters of one trial.
# In the next two, the type of a value depends on its key.
ConfigMapping = dict[str, Any]  # Validated by a `ConfigSection`, or by an estimator's constraints.
MetricsDict = dict[str, Any]  # The content of metrics.json, or a part of it.


def round_floats(value: Any) -> Any:
    """Round every float in a nested `value` to six significant digits, which hides rounding noise.

    NaN and infinity become None, and -0.0 becomes 0.0.
    """
    if isinstance(value, float):
        return float(f"{value:.6g}") + 0.0 if isfinite(value) else None
    if isinstance(value, list):
        return [round_floats(item) for item in value]
    return {key: round_floats(item) for key, item in value.items()} if isinstance(value, dict) else value


def as_list(value: JsonValue) -> list[JsonValue]:
    """Return `value` if it is a list, and otherwise `[value]`."""
    return value if isinstance(value, list) else [value]


def _coerce_text(value: JsonValue) -> JsonValue:
    if isinstance(value, bool):
        raise ValueError("should be text, so put it in quotes")
    return str(value) if isinstance(value, int | float) else value


def _reject_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("should hold no NUL character")
    return text


Text = Annotated[str, BeforeValidator(_coerce_text), AfterValidator(_reject_nul)]
TextList = Annotated[list[Text], BeforeValidator(as_list)]
PositiveFloat = Annotated[float, Field(gt=0, le=limits.MAX_MAGNITUDE)]


class ConfigSection(BaseModel):
    """A mapping in a config. The field names are its keys, so renaming a field breaks existing configs."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, protected_namespaces=())
