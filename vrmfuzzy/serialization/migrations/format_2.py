"""Migration of format 2, in which the roles of columns are spread over several records, to format 3."""

from typing import Any

import numpy as np

JsonObject = dict[str, Any]

_MIN_NOISE_VARIANCE = 1e-12  # Of the standardized target. It keeps the weight finite for an exact fit.
_COLUMN_DEFAULTS: JsonObject = {
    "kind": "column",
    "type": "number",
    "unit": "",
    "describes": [],
    "sentinels": None,
    "error_bar": None,
    "limit_columns": None,
    "is_case_sensitive": False,
    "is_blank_zero": False,
    "is_order": False,
    "evidence": "",
}


def migrate_format_2(document: JsonObject) -> JsonObject:
    """Convert the tree of a format-2 file to format 3."""
    if document["estimator"].startswith("Auto"):
        document["parameters"]["schema"] = document["fitted"]["interpolation"] = None
        if document["estimator"] == "AutoVicinalSVR":
            document["parameters"].update(target_range="auto", remove_outliers=True)
            if document["fitted"]["ignorance"]["kind"] == "doubt":
                _propagate_input_variance(document["fitted"]["calibration"])
        if frame := document["fitted"]["frame"]:
            frame["encoding"] = _migrate_encoding(frame["encoding"], [], [])
    if table := document["table"]:
        target = _describe_column(table["amounts"] or {"name": table["target"]}, "target")
        _link_sources(target, table.pop("target_error"), table.pop("target_limit"))
        others = [target] if table.pop("target") else []
        if (group := table.pop("group")) is not None:
            others.append(_describe_column({"name": group}, "group"))
        table["encoding"] = _migrate_encoding(table["encoding"], others, table["missing"])
        kept = table.pop("keep")
        for column in table["encoding"]["schema"]["columns"]:
            column["sentinels"] = [] if column["name"] in kept else column["sentinels"]
    return document


def _propagate_input_variance(calibration: JsonObject) -> None:
    """Widen the intervals of a model that was first saved in format 1, for rows with uncertain inputs.

    Its variances are relative to a noise variance of 1, which stands for the mean square of its quantiles.
    """
    mean_square = float(np.mean(np.square(calibration["above"])))
    calibration["noise"]["carried"] = 1 / max(mean_square, _MIN_NOISE_VARIANCE)


def _describe_column(node: JsonObject, role: str) -> JsonObject:
    """Return the schema of a fitted column, and remove from its `node` what the schema holds."""
    column = _COLUMN_DEFAULTS | {"name": node["name"], "role": role}
    if node.get("kind") != "numbers":
        return column | {"type": "category"}
    unit, is_percentage, has_sentinels = node.pop("unit"), node.pop("is_percentage"), node.pop("has_codes")
    return column | {"unit": "%" if is_percentage else unit, "sentinels": None if has_sentinels else []}


def _link_sources(column: JsonObject, bar: JsonObject | None, limits: JsonObject | None) -> None:
    column["error_bar"] = bar and bar | {"unit_factor": 1.0}
    column["limit_columns"] = limits and limits | {"quantitation": None, "indicator": None}


def _migrate_encoding(encoding: JsonObject, others: list[JsonObject], missing: list[object]) -> JsonObject:
    """Gather the roles of an encoding's columns, and the columns `others`, in a schema."""
    bars, limits = dict(encoding["bars"]), dict(encoding["limits"])
    columns = {node["name"]: _describe_column(node, "feature") for node in encoding["columns"]}
    for name in bars | limits:
        _link_sources(columns[name], bars.get(name), limits.get(name))
    columns = columns | {column["name"]: column for column in others if column["name"] not in columns}
    for subject in list(columns.values()):
        for name in subject["error_bar"]["columns"] if subject["error_bar"] else ():
            column = columns.setdefault(name, _COLUMN_DEFAULTS | {"name": name})
            column |= {"role": "error", "describes": [*column["describes"], subject["name"]]}
    schema = {"kind": "schema", "columns": list(columns.values()), "missing": missing}
    return {"kind": "encoding", "schema": schema, "columns": encoding["columns"]}
