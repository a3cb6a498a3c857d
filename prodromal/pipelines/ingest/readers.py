"""Opens a file of any supported format as a table of text, so that one check serves them all."""

import json
import threading
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from prodromal.pipelines.ingest import limits
from prodromal.pipelines.ingest.delimited import open_delimited
from prodromal.pipelines.ingest.discovery import DELIMITED, R_FORMATS, WORKBOOKS, allowance
from prodromal.pipelines.ingest.text_table import (
    FIELDS,
    HEADER_SEARCH_LINES,
    LINE,
    NotATableError,
    TextTable,
    UnreadableError,
    header_position,
    holds_id,
    normal,
    numbered,
)
from prodromal.pipelines.warehouse import ERASED
from prodromal.schemas.codes import Described, code_text, reason_for
from prodromal.schemas.dates import read_date

# Changing the warning filters is not safe in two threads at once.
_READING_R = threading.Lock()
_XPT_RECORD_BYTES = 80


@contextmanager
def _damage_explained(format: str) -> Iterator[None]:
    try:
        yield
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise UnreadableError(
            f"cannot be read as a .{format} file ({reason}). Save or download it again"
        ) from error


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return pl.Series([None] * len(column), dtype=pl.String)
    if column.dtype == pl.Duration:
        column = column.dt.total_days(fractional=True)
    text = column.cast(pl.String)
    # Stata, SPSS and SAS keep ids as floating-point numbers.
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _in_memory(header: Sequence[str | None], cells: pl.DataFrame, first_line: int) -> TextTable:
    def rows(wanted: Sequence[int]) -> pl.DataFrame:
        chosen = {str(position): _as_text(cells.to_series(position)) for position in wanted}
        return numbered(pl.DataFrame(chosen), first_line)

    return TextTable([name or "" for name in header], rows)


def _workbook(path: Path, id_headers: Collection[str]) -> TextTable:
    import fastexcel

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            if sum(part.file_size for part in zipped.infolist()) > allowance(path.stat().st_size):
                raise UnreadableError(f"unpacks to over {limits.MAX_EXPANSION} times its size")
    book = fastexcel.read_excel(path.read_bytes())
    sheets = {
        name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        for name in book.sheet_names
    }
    tops = {name: sheet.head(HEADER_SEARCH_LINES).rows() for name, sheet in sheets.items()}
    tables = [name for name, top in tops.items() if any(holds_id(row, id_headers) for row in top)]
    if len(tables) > 1:
        raise UnreadableError(
            f"has a table on each of the sheets {', '.join(tables)}. Save one in a file of its own"
        )
    name = next(iter(tables or sheets))
    position = header_position(tops[name], id_headers)
    # Read as text, a number is rounded to nine decimals.
    exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    cells = sheets[name].select(
        pl.when(text.cast(pl.Float64, strict=False) != numbers)
        .then(numbers.cast(pl.String))
        .otherwise(text)
        .alias(text.name)
        for text, numbers in zip(sheets[name], exact, strict=True)
    )
    return _in_memory(tops[name][position], cells.slice(position + 1), position + 2)


def _read_statistical(path: Path, format: str, **options: Any) -> tuple[Any, Any]:
    import pyreadstat

    readers: dict[str, Any] = {
        "dta": pyreadstat.read_dta,
        "sav": pyreadstat.read_sav,
        "zsav": pyreadstat.read_sav,
        "sas7bdat": pyreadstat.read_sas7bdat,
        "xpt": pyreadstat.read_xport,
    }
    if format == "xpt" and path.stat().st_size % _XPT_RECORD_BYTES:
        raise UnreadableError("is cut off inside a record. Save or download it again")
    if format == "xpt":
        options.pop("user_missing", None)
    content, metadata = readers[format](str(path), **options)
    return content, metadata


def _statistical(path: Path, format: str, labelled: Collection[str]) -> pl.DataFrame:
    content, metadata = _read_statistical(path, format, output_format="polars")
    frame = pl.DataFrame(content)
    for name, labels in metadata.variable_value_labels.items():
        if normal(name) in labelled:
            by_code = {str(code).removesuffix(".0"): label for code, label in labels.items()}
            frame = frame.with_columns(_as_text(frame[name]).replace(by_code))
    return frame


def _survey_column(name: str, cells: list[Any], metadata: Any) -> tuple[pl.Series, Described]:
    """A column with its labels. Stata's and SAS's extended missing values are written .a to .z."""
    tags = {tag: f".{tag.lower()}" for tag in metadata.missing_user_values.get(name, ())}
    if tags:
        cells = [None if cell is None else tags.get(cell) or code_text(cell) for cell in cells]
    column = pl.Series(name, cells, strict=False)
    is_text = metadata.readstat_variable_types[name] == "string"
    labels = {
        code_text(f".{code}" if isinstance(code, str) and not is_text else code): label
        for code, label in metadata.variable_value_labels.get(name, {}).items()
    }
    # SPSS declares which codes are missing, whatever their labels.
    declared = [
        code_text(code)
        for ends in metadata.missing_ranges.get(name, ())
        for code in column.drop_nulls().unique()
        if ends["lo"] <= code <= ends["hi"]
    ]
    missing = {code: reason_for(labels.get(code, "")) or "missing" for code in declared}
    label = metadata.column_names_to_labels.get(name) or ""
    return column, Described(label, labels=labels, missing=missing)


def _survey(path: Path, format: str) -> TextTable:
    content, metadata = _read_statistical(path, format, output_format="dict", user_missing=True)
    read = [_survey_column(name, content.pop(name), metadata) for name in list(content)]
    frame = pl.DataFrame([column for column, _ in read])
    labelled = {position: described for position, (_, described) in enumerate(read)}
    return replace(_in_memory(frame.columns, frame, first_line=2), labelled=labelled)


def _r_text(numbers: Any, spell: Callable[[float], object]) -> Any:
    """R's dates as text. One that Python cannot hold stays a number, to be judged as a bad date."""

    def text(number: float) -> str | None:
        try:
            return None if np.isnan(number) else str(spell(number))
        except (ValueError, OverflowError, OSError):
            return str(number)

    return np.array([*map(text, np.ma.filled(numbers.astype(float), np.nan).tolist())], object)


def _r_days(days: Any, _attributes: Any) -> Any:
    return _r_text(days, lambda day: date(1970, 1, 1) + timedelta(days=day))


def _r_times(seconds: Any, attributes: Any) -> Any:
    # With no zone of its own, R shows a time in the computer's, and so do we.
    name = str(attributes.get("tzone", [""])[0])
    zone = ZoneInfo(name) if name else None
    return _r_text(seconds, lambda at: datetime.fromtimestamp(at, zone).replace(tzinfo=None))


def _r_objects(path: Path) -> list[Any]:
    import rdata

    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": _r_days, "POSIXct": _r_times}
    with _damage_explained("rda"), _READING_R, warnings.catch_warnings():
        # It warns of each class that it reads as the underlying one: tibbles, labelled columns.
        warnings.simplefilter("ignore")
        objects = rdata.conversion.convert(
            rdata.parser.parse_file(path, extension=".rda"), constructors, default_encoding="utf-8"
        )
    return list(objects.values())


def _r_table(path: Path) -> pl.DataFrame:
    tables = [table for table in _r_objects(path) if hasattr(table, "columns")]
    if len(tables) != 1:
        raise NotATableError(f"holds {len(tables)} data frames, not one")
    text = pl.from_pandas(tables[0].astype("string").rename(columns=str))
    return text.select(pl.all().str.replace(r"^(-?\d+)\.0$", "$1"))


def r_date(path: Path) -> date | None:
    """The one date that an R file holds, if it does."""
    try:
        return read_date(str(_r_objects(path)[0][0]), None)
    except (UnreadableError, LookupError, ValueError):
        return None


def _erased(path: Path) -> TextTable:
    about = json.loads(pl.read_parquet_metadata(path)["table"])
    return TextTable(
        about["header"],
        lambda wanted: pl.read_parquet(path, columns=[LINE, FIELDS, *map(str, wanted)]),
        about["points_are_decimal"],
        {int(position): Described(**said) for position, said in about.get("labelled", {}).items()},
    )


def write_erased(table: TextTable, rows: pl.DataFrame, path: Path) -> None:
    """Save all the columns of a table that has been edited, keeping its line numbers."""
    about = {
        "header": table.header,
        "points_are_decimal": table.points_are_decimal,
        "labelled": {position: asdict(said) for position, said in table.labelled.items()},
    }
    rows.write_parquet(path, metadata={"table": json.dumps(about)})


def _open(
    path: Path, format: str, id_headers: Collection[str], coded: Collection[str] | None
) -> TextTable:
    if format in WORKBOOKS:
        return _workbook(path, id_headers)
    if format == "parquet":
        frame = pl.read_parquet(path, glob=False)
    elif format in R_FORMATS:
        frame = _r_table(path)
    elif coded is None:
        return _survey(path, format)
    else:
        frame = _statistical(path, format, coded)
    # Rows are numbered as they would be in a spreadsheet, under a header.
    return _in_memory(frame.columns, frame, first_line=2)


def open_table(
    path: Path, format: str, id_headers: Collection[str], coded: Collection[str] | None = ()
) -> TextTable:
    """Open a file. Value labels replace the codes of the `coded` columns only.

    With None, for a survey, every code stays, those declared missing too, and labels come beside.
    """
    if path.suffix == ERASED:
        return _erased(path)
    if format in DELIMITED:
        table = open_delimited(path, id_headers)
    else:
        with _damage_explained(format):
            table = _open(path, format, id_headers, coded)
    if len(table.header) > limits.MAX_COLUMNS:
        raise UnreadableError(f"has over {limits.MAX_COLUMNS:,} columns, which is the limit")
    return table
