"""Tables as people save them: any common separator, letter case, blank rows or a title."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from samevoice.errors import InputError, name_some
from samevoice.files import PathLike

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 50
_GENDERS = {"f": "female", "woman": "female", "m": "male", "man": "male"}
_GENDERS |= dict.fromkeys(["na", "n/a", "nan", "unknown", "?", "-"], "")


def read_text(path: PathLike) -> str:
    """Read a UTF-8 text file."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it again as 'CSV UTF-8'") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_table(path: PathLike, required: Sequence[str]) -> pd.DataFrame:
    """Read the table whose header has the `required` columns, each of which must be filled in.

    Every cell stays text, so ``007`` and ``NA`` survive. The index holds line numbers.
    """
    lines = read_text(path).split("\n")
    header_line, separator, columns = _find_header(path, lines, required)
    reader = csv.reader(io.StringIO("\n".join(lines[header_line:])), **_dialect(separator))
    rows = {}
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(columns) :]):
                raise csv.Error(f"{len(cells)} cells under a header of {len(columns)}")
            if any(cells):
                rows[header_line + reader.line_num] = (cells + [""] * len(columns))[: len(columns)]
    except csv.Error as error:
        raise InputError(f"{path}, line {header_line + reader.line_num}: {error}") from error
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns, dtype=str)
    table = table.loc[:, table.columns != ""]
    if len(repeated := table.columns[table.columns.duplicated()]):
        raise InputError(f"{path}: column {name_some(repeated)} appears twice")
    if table.empty:
        raise InputError(f"{path}: the table has a header but no rows")
    for column in required:
        if (blank := table[column] == "").any():
            raise InputError(f"{path}, line {blank.idxmax()}: {column} is empty")
    return table


def _dialect(separator: str) -> dict:
    return {"delimiter": separator, "skipinitialspace": True}


def _find_header(
    path: PathLike, lines: list[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_HEADER_SEARCH_LINES], start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:10_000]], **_dialect(separator)))
            columns = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
            if set(required) <= set(columns):
                return number, separator, columns
    raise InputError(f"{path}: found no header with the columns {', '.join(required)}")


def require_columns(table: pd.DataFrame, columns: Sequence[str]) -> None:
    """Refuse a table that lacks one of `columns` or has a gap in one."""
    for column in columns:
        if column not in table:
            raise InputError(f"the table has no column {column!r}, only {name_some(table, 12)}")
        if (gaps := table[column].isna()).any():
            raise InputError(f"row {gaps.idxmax()} has no {column}")


def read_genders(column: pd.Series) -> pd.Series:
    """Spell genders one way: ``female``, ``male``, any other word in lower case, or ``""``."""
    return column.astype(object).fillna("").astype(str).str.strip().str.lower().replace(_GENDERS)
