"""The config keys, except those of the dataset and of the models."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from vrmfuzzy.experiments.values import ConfigMapping, ConfigSection, JsonValue, PositiveFloat, Text, TextList

Folds = int | Literal["loo"]  # The number of cross-validation folds, or leave-one-out.
Sweep = dict[str, Annotated[list[object], Field(min_length=1)]]  # The values of each swept dotted key.


def _validate_folds(value: JsonValue) -> JsonValue:
    if value != "loo" and not (type(value) is int and value >= 2):
        raise ValueError("should be an integer, 2 or more, or 'loo'")
    return value


class ExperimentOptions(ConfigSection):
    """The top level of a config. Nested sections are validated separately."""

    title: Text = ""
    description: Text = ""
    seed: int = Field(0, ge=0, lt=2**32)
    dataset: ConfigMapping | None = None
    model: ConfigMapping | None = None
    models: dict[str, ConfigMapping | None] | None = None
    folds: Annotated[Folds, BeforeValidator(_validate_folds)] = 5
    repeats: int = Field(1, ge=1)
    sweep: Sweep = Field({})
    claims: list[object] = Field([])
    metrics: TextList = Field([])
    figure: ConfigMapping = Field({})
    error_scale: PositiveFloat | None = None


class FigureOptions(ConfigSection):
    """The `figure` section. An option that is None is chosen from the results."""

    x_label: Text | None = None
    y_label: Text | None = None
    width: float | None = Field(None, ge=2, le=30)  # In inches, from less than a journal column to a poster.
    height: float | None = Field(None, ge=1.5, le=30)
    log_x: bool | None = None
    log_y: bool = False


class Claim(ConfigSection):
    """The hypothesis that mean(loss of `model`) - `factor` * mean(loss of `versus`) < `below`.

    With `across_datasets`, it is that the geometric mean of the ratios of the two means is below `factor`.
    `says` is the claim's text, `at` selects sweep points, and `versus_at` changes them for `versus`.
    The fields are also keys of metrics.json.
    """

    says: Text
    model: Text
    at: ConfigMapping = Field({})
    versus: Text | None = None
    versus_at: ConfigMapping = Field({})
    factor: PositiveFloat = 1.0
    below: float = 0.0
    metric: Text | None = None
    across_datasets: bool | None = None
