"""The user's options for a table. An `Option` in a message names one of these fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, get_args

from vrmfuzzy.exceptions import InputError, Option, format_suggestion

if TYPE_CHECKING:
    from vrmfuzzy.tables.schema.table_schema import TableSchema

TaskName = Literal["classification", "regression"]

type SchemaSource = TableSchema | str | PathLike[str]

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """Options for reading a file into cells. Those that are None are inferred from the file.

    Parameters
    ----------
    encoding : str, default=None
        The text encoding, such as "cp1252".
    sep : str, default=None
        The field separator: one punctuation character, "tab", "semicolon", "bar", "comma" or "space".
    decimal : {".", ","}, default=None
        The decimal separator.
    skip_rows : int, default=None
        The number of lines above the header. It also selects one of several tables in a file.
    no_header : bool, default=False
        Whether the first row is data. The columns are then named column1, column2 and so on.
    sheet : str, default=None
        The name or 1-based number of a workbook's sheet.
    missing : tuple of str or float, default=()
        Additional markers of a missing value. "COLUMN=NUMBER" applies to one column.
    first_index : {0, 1}, default=None
        The index of the first feature in a LIBSVM file.
    """

    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    skip_rows: int | None = None
    no_header: bool = False
    sheet: str | None = None
    missing: tuple[str | float, ...] = ()
    first_index: int | None = None

    def __post_init__(self) -> None:
        def check_field(name: str, is_valid: bool, expected: str) -> None:
            if not is_valid:
                raise InputError(Option(name), f" must be {expected}; got {getattr(self, name)!r}.")

        is_separator = self.separator in {None, *"\t ,;|:!#$%&*/=@^~\\"}
        check_field("sep", is_separator, f"one punctuation mark or one of {', '.join(SEPARATORS)}")
        check_field("decimal", self.decimal in (None, ".", ","), "'.' or ','")
        check_field("skip_rows", (self.skip_rows or 0) >= 0, "0 or more")
        check_field("first_index", self.first_index in (None, 0, 1), "0 or 1")

    @property
    def separator(self) -> str | None:
        """The character that `sep` specifies."""
        return None if self.sep is None else SEPARATORS.get(self.sep, self.sep.replace("\\t", "\t"))


@dataclass(frozen=True)
class ColumnOptions:
    """The roles that the user assigns to columns. The roles of other columns are inferred.

    Parameters
    ----------
    target : str, default=None
        The column to predict. It is required, except for a LIBSVM file.
    task : {"classification", "regression"}, default=None
        The task. By default it is inferred from the target.
    ignore : tuple of str, default=()
        Columns to exclude.
    keep : tuple of str, default=()
        Columns to use as features even if they resemble ids, dates or errors. Their values are never
        treated as missing-value sentinels.
    categorical : tuple of str, default=()
        Features to treat as categorical even if they are numeric.
    group : str, default=None
        The column that identifies replicates, which cross-validation keeps in one fold.
    error : mapping of str to str, default={}
        For each feature, its error column or a literal error such as "+-0.5" or "5%". "COLUMN/2" means that
        the column holds two standard deviations.
    target_error : str, default=None
        The error column or the literal error of a regression target.
    order : str, default=None
        The column that orders the rows in time. It is a feature only if it is also in `keep`.
    feature : tuple of str, default=()
        The only columns to use as features. Their errors and censoring flags are still found.
    censoring : mapping of str to str, default={}
        For a feature or the target, the column that flags its censored values.
    ignore_case : tuple of str, default=()
        Columns in which categories that differ only in letter case are one category.
    schema : TableSchema, str or path-like, default=None
        A schema, or a file that `vrm inspect` wrote. The other options override it.
    """

    target: str | None = None
    task: TaskName | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    group: str | None = None
    error: Mapping[str, str] = field(default_factory=dict)
    target_error: str | None = None
    order: str | None = None
    feature: tuple[str, ...] = ()
    censoring: Mapping[str, str] = field(default_factory=dict)
    ignore_case: tuple[str, ...] = ()
    schema: SchemaSource | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.target, str | None):
            raise InputError(Option("target"), " must be the name of one of the table's columns, as text.")
        if self.task not in (None, *get_args(TaskName)):
            raise InputError(
                Option("task"), f" must be {' or '.join(get_args(TaskName))}; got {self.task!r}."
            )


def parse_options(options: Mapping[str, Any]) -> tuple[ReadOptions, ColumnOptions]:
    """Distribute keyword arguments over the two classes. A single value for a tuple field becomes a tuple."""
    kwargs: dict[type, dict[str, Any]] = {ReadOptions: {}, ColumnOptions: {}}
    fields_by_name = {item.name: (cls, item) for cls in kwargs for item in fields(cls)}
    for name, value in options.items():
        if name not in fields_by_name:
            raise InputError(f"There is no option {name!r}.{format_suggestion(name, fields_by_name)}")
        cls, item = fields_by_name[name]
        if item.default == ():
            value = (value,) if isinstance(value, str | int | float) else tuple(value)
        kwargs[cls][name] = str(value) if name == "target" and type(value) is int else value
    return ReadOptions(**kwargs[ReadOptions]), ColumnOptions(**kwargs[ColumnOptions])
