"""The `table` dataset: a user's file, split into training and test rows."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import create_model

from vrmfuzzy.exceptions import InputError, Option, TableWarning, format_message, reformat_messages
from vrmfuzzy.experiments.datasets.draws import Draw, LoadContext, LoadedTable
from vrmfuzzy.experiments.datasets.sampled import ResampledDataset
from vrmfuzzy.experiments.datasets.separate_test import SeparateTestSet
from vrmfuzzy.experiments.values import ConfigMapping, Text, TextList
from vrmfuzzy.model_selection.dependence.detection import detect_dependence
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.model_selection.splits import sample_holdout_split
from vrmfuzzy.tables.dataset import TrainingTable, load_table
from vrmfuzzy.tables.fitted_columns import NewCategoryWarning
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions, SchemaSource

_RENAMED_OPTIONS = {"error": "error_columns"}  # The config key of any other option is its field name.
# The config type for each field type of the options. Any other field type is used unchanged.
_CONFIG_TYPES: dict[object, object] = {
    str | None: Text | None,
    SchemaSource | None: Text | None,
    tuple[str, ...]: TextList,
    tuple[str | float, ...]: TextList,
    Mapping[str, str]: dict[str, Text],
}


class _BaseTableDataset(ResampledDataset):
    """The table at `path`, tested on random splits or on the file at `test_path`.

    `TableDataset` adds the fields of `ColumnOptions` and `ReadOptions`.
    """

    file_keys = ("path", "test_path", "schema")
    path: Text
    test_path: Text | None = None
    dependence: Literal["auto", "none", "serial"] = "auto"
    _table: TrainingTable
    _test_set: SeparateTestSet | None

    def list_notes(self) -> list[str]:
        """Return messages on the columns, on dependence between rows, and on the test file."""
        notes = [format_message(note, _format_option) for note in (*self._table.notes, self._dependence.note)]
        if self._test_set:
            notes.append(f"Test rows: {len(self._test_set.target):,}, from {self.test_path}")
        return notes

    def load_data(self, context: LoadContext) -> None:
        """Read the files, unless another setting has read them with the same options."""
        if self.test_path is not None and self.test_rows:
            raise InputError("every row of test_path is tested, so leave test_rows out.")
        key = self.model_dump_json(exclude=set(ResampledDataset.model_fields))
        if key not in context.table_cache:
            context.table_cache[key] = self._read_files(context.directory)
        self._table, self._dependence, self._test_set = context.table_cache[key]
        self._validate_options(min_test_rows=0 if self._test_set else 1)

    def _read_files(self, directory: Path) -> LoadedTable:
        with reformat_messages(_format_option):
            options, columns = self._build_options(ReadOptions), self._build_options(ColumnOptions)
            schema = directory / str(columns.schema) if columns.schema else None
            table, test_path = load_table(directory / self.path, options, columns, schema), self.test_path
            test_set = SeparateTestSet.from_file(directory / test_path, options, table) if test_path else None
            dependence = detect_dependence(Observations.from_table(table), DependenceMode(self.dependence))
        return table, dependence, test_set

    def _build_options[T: (ReadOptions, ColumnOptions)](self, options_type: type[T]) -> T:
        values = {field.name: getattr(self, _get_config_key(field.name)) for field in fields(options_type)}
        arguments: ConfigMapping = {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}
        return options_type(**arguments)

    def _get_split_sizes(self) -> tuple[int, int]:
        return (self.train_rows or len(self._rows), 0) if self._test_set else super()._get_split_sizes()

    def sample_draw(self, rng: np.random.Generator) -> Draw:
        """Split the rows, fit the encoding on the training rows only, and apply any corruption."""
        table, rows = self._table, self._rows
        if self._test_set:
            indices = np.arange(len(rows))
            if (n_train := self._get_split_sizes()[0]) < len(rows):
                indices = sample_holdout_split(self._dependence.group_ids, rows.target, n_train, None, rng)[0]
            with warnings.catch_warnings(action="ignore", category=TableWarning):  # Emitted when loading.
                encoder = table.encoder().fit(rows[indices].X)
                test = Observations(encoder.encoding_.encode(self._test_set.raw_table), self._test_set.target)
        else:
            indices, test_indices = self._sample_split(rng)
            encoder, test = table.encoder().fit(rows[indices].X), rows[test_indices]
            with warnings.catch_warnings(action="ignore", category=NewCategoryWarning):
                test = replace(test, X=encoder.transform(test.X))
        train, encoding = replace(rows[indices], X=encoder.transform(rows[indices].X)), encoder.encoding_
        names = tuple(encoding.output_names[: encoding.feature_count])  # The features come first.
        errors, limits = encoder.error_columns_ or {}, encoder.limit_columns_ or {}
        line_numbers = table.features.index.to_numpy()[indices]
        draw = Draw(train, test, names, table.target_name, errors, limits, line_numbers)
        numeric = [name for name, categories in encoder.columns_.items() if categories is None]
        return self._corrupt_draw(draw, np.isin(names, numeric), rng)


def _get_config_key(option_name: str) -> str:
    return _RENAMED_OPTIONS.get(option_name, option_name)


def dump_table_options(options: ReadOptions | ColumnOptions) -> ConfigMapping:
    """Return the fields of `options` as the keys and values of a `dataset` section."""
    return {_get_config_key(k): list(v) if isinstance(v, tuple) else v for k, v in asdict(options).items()}


_OPTION_FIELDS: ConfigMapping = {
    key: (_CONFIG_TYPES.get(field.type, field.type), default)
    for options in (ColumnOptions(), ReadOptions())
    for field, (key, default) in zip(fields(options), dump_table_options(options).items(), strict=True)
}
with warnings.catch_warnings():  # The key `schema` hides a deprecated method of pydantic's.
    warnings.filterwarnings("ignore", 'Field name "schema"')
    TableDataset = create_model("TableDataset", __base__=_BaseTableDataset, **_OPTION_FIELDS)


def _format_option(option: Option) -> str:
    """Format a table option in a message as the config key that sets it."""
    key = f"dataset.{_get_config_key(option.name)}"
    return key if option.value is None else f"`{key}: {option.value!r}`"
