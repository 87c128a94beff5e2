"""The records of a `TableModel` and of column encodings."""

from dataclasses import replace
from types import SimpleNamespace
from typing import get_args

from sklearn.base import BaseEstimator, clone, is_regressor

from vrmfuzzy.pipeline.evaluation_summary import ErrorEstimate, EvaluationSummary
from vrmfuzzy.pipeline.table_model import FittedTableModel, TableModel
from vrmfuzzy.preprocessing.frames import FrameEncoding
from vrmfuzzy.serialization import codecs
from vrmfuzzy.serialization.codecs import Nullable, OneOf, Record, Scalar, TupleOf, check_format
from vrmfuzzy.tables.encoding import Encoding
from vrmfuzzy.tables.fitted_columns import FittedCategoricalColumn, FittedColumn, FittedNumericColumn
from vrmfuzzy.tables.parsing.column_statistics import ColumnStatistics
from vrmfuzzy.tables.parsing.error_names import ErrorScale
from vrmfuzzy.tables.schema.error_bar import ErrorBar
from vrmfuzzy.tables.schema.limit_columns import Indicator, LimitColumns
from vrmfuzzy.tables.schema.table_schema import ColumnSchema, ColumnType, Role, TableSchema


def _link_encoding(schema: TableSchema, columns: tuple[FittedColumn, ...]) -> Encoding:
    """Give each decoded column, which has only a name, its entry in `schema`."""
    return Encoding(schema, tuple(replace(c, schema=schema.get_column(c.name)) for c in columns))


def _is_valid_encoding(encoding: Encoding) -> bool:
    """Return whether the columns are the schema's features, and separate numeric columns for their errors."""
    columns, described = encoding.columns_by_name, [*encoding.error_bars, *encoding.limit_columns]
    features = {column.name for column in encoding.schema.select_columns("feature")}
    errors = {name for error_bar in encoding.error_bars.values() for name in error_bar.columns}
    return (
        len(columns) == len(encoding.columns) == len(features) + len(errors)
        and columns.keys() == features | errors
        and all(isinstance(columns[name], FittedNumericColumn) for name in (*described, *errors))
    )


def _is_valid_schema(schema: TableSchema) -> bool:
    names = {column.name for column in schema}
    return len(names) == len(schema.columns) and all(names.issuperset(c.describes) for c in schema)


_STATISTICS = Record("span", ColumnStatistics, lambda stats: stats.minimum <= stats.maximum).define_fields(
    minimum=("low", codecs.NUMBER),
    maximum=("high", codecs.NUMBER),
    mean=codecs.NUMBER,
    std=("deviation", codecs.NON_NEGATIVE),
)
_NUMERIC_COLUMN = Record(
    "numbers",
    FittedNumericColumn,
    factory=lambda name, statistics: FittedNumericColumn(ColumnSchema(name), statistics),
).define_fields(name=codecs.TEXT, statistics=("span", Nullable(_STATISTICS)))
_CATEGORICAL_COLUMN = Record(
    "categories",
    FittedCategoricalColumn,
    lambda column: 0 < len(set(column.categories)) == len(column.categories),
    lambda name, categories: FittedCategoricalColumn(ColumnSchema(name), categories),
).define_fields(name=codecs.TEXT, categories=TupleOf(codecs.TEXT))
_ERROR_BAR = Record(
    "error bar", ErrorBar, lambda bar: len(bar.columns) <= 2 and bar.coverage_factor > 0
).define_fields(
    columns=TupleOf(codecs.TEXT),
    coverage_factor=("sigmas", codecs.NON_NEGATIVE),
    scale=codecs.make_enum_codec(*get_args(ErrorScale)),
    default=Nullable(codecs.NON_NEGATIVE),
    unit_factor=codecs.NON_NEGATIVE,
)
_INDICATOR = Record("indicator", Indicator).define_fields(
    column=codecs.TEXT, level=codecs.TEXT, flag=Scalar((int,), (-1, 1).__contains__)
)
_LIMIT_COLUMNS = Record("limit columns", LimitColumns).define_fields(
    flag_column=("flag", codecs.TEXT),
    lod_column=("detection", Nullable(codecs.TEXT)),
    loq_column=("quantitation", Nullable(codecs.TEXT)),
    indicator=Nullable(_INDICATOR),
)
_COLUMN_SCHEMA = Record("column", ColumnSchema, optional=("is_group",)).define_fields(
    name=codecs.TEXT,
    role=codecs.make_enum_codec(*get_args(Role)),
    type=codecs.make_enum_codec(*get_args(ColumnType)),
    unit=codecs.TEXT,
    describes=TupleOf(codecs.TEXT),
    sentinels=Nullable(TupleOf(codecs.NUMBER)),
    error_bar=Nullable(_ERROR_BAR),
    limit_columns=Nullable(_LIMIT_COLUMNS),
    is_case_sensitive=codecs.BOOLEAN,
    is_blank_zero=codecs.BOOLEAN,
    is_order=codecs.BOOLEAN,
    is_group=codecs.BOOLEAN,
    evidence=codecs.TEXT,
)
_MARKERS = TupleOf(Scalar((str, int, float)))
SCHEMA = Record("schema", TableSchema, _is_valid_schema).define_fields(
    columns=TupleOf(_COLUMN_SCHEMA), missing=_MARKERS
)
_ENCODING = Record("encoding", Encoding, _is_valid_encoding, _link_encoding).define_fields(
    schema=SCHEMA, columns=TupleOf(OneOf([_NUMERIC_COLUMN, _CATEGORICAL_COLUMN]))
)
FRAME_ENCODING = Record("frame", FrameEncoding).define_fields(
    names=TupleOf(codecs.TEXT), has_names=("is_named", codecs.BOOLEAN), encoding=_ENCODING
)
_BLOCK_ESTIMATE = Record("estimate", ErrorEstimate).define_fields(
    error=codecs.NON_NEGATIVE,
    standard_error=codecs.NON_NEGATIVE,
    baseline_error=("baseline", codecs.NON_NEGATIVE),
    test_row_count=("tested_rows", codecs.COUNT),
    is_balanced=("balanced", codecs.BOOLEAN),
    persistence_error=("persistence", Nullable(codecs.NON_NEGATIVE)),
)
_ERROR_ESTIMATE = replace(
    _BLOCK_ESTIMATE,
    fields=(*_BLOCK_ESTIMATE.fields, ("block_estimate", "blocks", _BLOCK_ESTIMATE)),
    optional=("block_estimate",),
)
_EVALUATION = Record("appraisal", EvaluationSummary).define_fields(
    estimate=_ERROR_ESTIMATE, top_features=("leading", TupleOf(codecs.TEXT))
)
# Two parameters of `TableModel`, then three fields of `FittedTableModel`.
_TABLE = Record("table", SimpleNamespace).define_fields(
    missing=_MARKERS,
    decimal=Nullable(codecs.make_enum_codec(".", ",")),
    encoding=_ENCODING,
    target_column=("amounts", Nullable(_NUMERIC_COLUMN)),
    evaluation=("appraisal", Nullable(_EVALUATION)),
)


def encode_table(model: TableModel) -> dict[str, object]:
    """Return the node of a fitted `model`, without its estimator."""
    return _TABLE.encode(SimpleNamespace(vars(model) | vars(model.fitted_)))


def decode_table(node: dict[str, object], estimator: BaseEstimator) -> TableModel:
    """Validate `node` against the fitted `estimator`, and return the `TableModel` that wraps it."""
    fields = _TABLE.decode(node, {})
    encoding, target_column = fields.encoding, fields.target_column
    check_format(len(encoding.output_names) == estimator.n_features_in_, "the estimator's column count")
    for name, value in encoding.estimator_params.items():
        check_format(getattr(estimator, name) == value, f"the estimator's {name}")
    check_format(is_regressor(estimator) == (target_column is not None), "a target column for regression")
    if target_column and (entry := encoding.schema.find_column("target")):
        target_column = replace(target_column, schema=entry)
    model = TableModel(clone(estimator), encoding.schema, fields.missing, fields.decimal)
    return model.set_fitted_state(FittedTableModel(encoding, target_column, estimator, fields.evaluation))
