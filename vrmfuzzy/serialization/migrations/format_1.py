"""Migration of format 1, which holds the estimator attributes of release 0.1.0, to format 2."""

from typing import Any

import numpy as np

from vrmfuzzy.preprocessing.frames import derive_column_statistics
from vrmfuzzy.preprocessing.target_transform import MAX_EXPONENT, TargetTransform
from vrmfuzzy.tables.parsing.column_statistics import ColumnStatistics

JsonObject = dict[str, Any]


def migrate_format_1(document: JsonObject) -> JsonObject:
    """Convert the tree of a format-1 file to format 2."""
    parameters, state = _unwrap_node(document["parameters"]), _unwrap_node(document["state"])
    imputer = state["_locator"]
    d = len(imputer["columns"]["features"])
    imputer["columns"].update(width=state["n_features_in_"], names=state.get("feature_names_in_"))
    imputer["columns"].update(used=np.ones(d, bool), relative_errors=np.zeros(d), flags=np.full(d, -1))
    imputer.update(limits=None, telling=np.zeros(0, np.intp))
    imputer["prior"]["order"] = np.arange(d)
    parameters["limit_columns"] = None
    fitted = _migrate_ensemble(state) if "_ensemble" in state else _migrate_svm(state, parameters)
    table = None if document["table"] is None else _migrate_table(document["table"], state)
    return document | {"parameters": parameters, "fitted": fitted | {"locator": imputer}, "table": table}


def _make_node(tag: str, **fields: object) -> JsonObject:
    return {"kind": tag, **fields}


def _unwrap_node(node: Any) -> Any:
    """Remove the wrapper objects of format 1, and convert its class names to tags."""
    match node:
        case {"record": class_name, "fields": fields}:
            tag = "target scale" if class_name == "TargetScale" else class_name.lower()
            return {"kind": tag, **_unwrap_node(fields)}
        case {"objects": items} | {"pairs": items}:
            return items
        case dict():
            return {key: _unwrap_node(child) for key, child in node.items()}
        case list():
            return [_unwrap_node(child) for child in node]
    return node


def _migrate_svm(state: JsonObject, parameters: JsonObject) -> JsonObject:
    row_indices = {row.tobytes(): i for i, row in enumerate(state["_machine"]["support"]["centres"])}
    training = {
        "kind": "training",
        "C": state["C_"],
        "epsilon": parameters.get("epsilon", 0.0),
        "rho": state["rho_"],
        "radii": state["radii_"],
        "support": state["support_"],
        "counts": state["n_support_"],
        "vectors": np.array([row_indices[row.tobytes()] for row in state["support_vectors_"]], np.intp),
        "coefficients": state["dual_coef_"],
        "steps": np.atleast_1d(state["n_iter_"]),
        "residual": state["residual_"],
    }
    return {
        "kind": "svm",
        "error_model": parameters["error_model"],
        "scaling": _make_node("scaling", shift=state["shift_"], unit=state["scale_"]),
        "machine": state["_machine"],
        "labels": state.get("classes_"),
        "training": training,
    }


def _migrate_ensemble(state: JsonObject) -> JsonObject:
    """Convert an Auto model. It has one group of SVMs, constant noise, and no propagated input variance."""
    old = state["_ensemble"]
    error_model = "direct" if old["direct"] else "posterior"
    for member in old["members"]:
        transform = _make_node("chain", steps=[member.pop("warp"), member.pop("scaling")])
        member.update(error_model=error_model, view=transform, predictors=member.pop("machines"))
    if "classes_" in state:
        target_transform = None
        calibrator = state["_probabilities"] | {"labels": state["classes_"], "power": 1.0, "carried": 0.0}
    else:
        target_transform = state["_target"] | {"bend": MAX_EXPONENT}
        zero, empty = np.zeros(1), np.zeros(0, np.int64)
        noise = _make_node("noise", knots=zero, heights=zero, features=empty, slopes=empty, carried=0.0)
        calibrator = state["_intervals"]
        quantiles = calibrator.pop("errors")
        calibrator.update(scale=target_transform, noise=noise, below=quantiles, above=quantiles)
    standardizer = _make_node("chain", steps=[old["units"], _make_node("rounding")])
    group = _make_node("pool", members=old["members"], scale=target_transform, factor=1.0)
    bounds = np.array([-np.inf, np.inf])
    training_range = _make_node("range", span=old["span"], bulk=old["span"], importance=old["importance"])
    return {
        "kind": "auto",
        "ensemble": _make_node("ensemble", to_common_units=standardizer, pools=[group], bounds=bounds),
        "ignorance": _make_node("doubt", training=training_range),
        "calibration": calibrator,
        "selected": state["selected_"],
        "frame": None,
    }


def _migrate_table(table: JsonObject, state: JsonObject) -> JsonObject:
    """Convert a table model. Format 1 has no column statistics, so they are derived from the prior."""
    layout, prior = state["_locator"]["columns"], state["_locator"]["prior"]
    statistics = derive_column_statistics(
        layout["features"], layout["errors"], layout["typical_errors"], prior["mean"], prior["deviation"]
    )
    columns, error_bars, index = [], [], 0
    for column in table["columns"]:
        name, categories, error_column = column["name"], column["categories"], column["error_column"]
        if categories is None:
            columns.append(_encode_numeric_column(name, statistics[index]))
        else:
            columns.append(_make_node("categories", name=name, categories=categories))
        index += 1 if categories is None or len(categories) == 2 else len(categories)
        if error_column is not None:
            bar = _make_node("error bar", columns=[error_column], sigmas=1.0, scale="size", default=None)
            error_bars.append([name, bar])
    node = _make_node("table", target=table["target"], missing=table["missing"], keep=[])
    node |= dict.fromkeys(["decimal", "group", "target_error", "target_limit", "amounts", "appraisal"])
    if "classes_" not in state:
        node["amounts"] = _encode_numeric_column(table["target"], _derive_target_statistics(state))
    return node | {"encoding": _make_node("encoding", columns=columns, bars=error_bars, limits=[])}


def _encode_numeric_column(name: str, stats: ColumnStatistics | None) -> JsonObject:
    span = stats and _make_node(
        "span", low=stats.minimum, high=stats.maximum, mean=stats.mean, deviation=stats.std
    )
    return _make_node("numbers", name=name, span=span, has_codes=True, is_percentage=False, unit="")


def _derive_target_statistics(state: JsonObject) -> ColumnStatistics | None:
    """Approximate the target's statistics from its transform, which only an Auto model has."""
    if "_target" not in state:
        return None
    node, z = state["_target"], ColumnStatistics.from_moments(0, 1)
    invert = TargetTransform(node["softness"], node["mean"], node["unit"]).inverse_transform
    minimum, lower, mean, upper, maximum = invert(np.array([z.minimum, -1, 0, 1, z.maximum])).tolist()
    return ColumnStatistics(minimum, maximum, mean, (upper - lower) / 2)
