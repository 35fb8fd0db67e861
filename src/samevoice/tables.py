"""Tables as people save them: any common separator, letter case, blank rows or a title."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from samevoice.errors import InputError, name_some
from samevoice.files import PathLike, atomic_path

SEPARATORS = ",;\t|"

_SPARE_COLUMNS = 2  # room for separators at the end of a line
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_GUARDED_STARTS = tuple(f"'{start}" for start in _FORMULA_STARTS)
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
    text = read_text(path)
    if (header := find_header(text, required)) is None:
        raise InputError(f"{path}: found no header with the columns {', '.join(required)}")
    line, separator, columns = header
    table = read_cells(path, text, separator, first_line=line, width=len(columns)).drop(line)
    table = table.set_axis(columns, axis=1).drop(columns="", errors="ignore")
    if len(repeated := table.columns[table.columns.duplicated()]):
        raise InputError(f"{path}: column {name_some(repeated)} appears twice")
    if table.empty:
        raise InputError(f"{path}: the table has a header but no rows")
    require_filled(path, table[list(required)])
    return table


def find_header(text: str, required: Sequence[str]) -> tuple[int, str, list[str]] | None:
    """The line number, separator and column names of the first header that has `required`."""
    for number, line in enumerate(first_lines(text), start=1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            columns = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
            if set(required) <= set(columns):
                return number, separator, columns
    return None


def first_lines(text: str) -> list[str]:
    """As far down as a title may push the start of a table."""
    return text[:50_000].split("\n")[:50]


def read_cells(
    path: PathLike, text: str, separator: str, *, first_line: int, width: int
) -> pd.DataFrame:
    """`width` columns of trimmed text, from `first_line` on and without the blank rows."""
    try:
        cells = pd.read_csv(
            io.StringIO("\n" * (first_line - 1) + text.split("\n", first_line - 1)[-1]),
            sep=separator,
            names=range(width + _SPARE_COLUMNS),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{path}: {str(error).rpartition('error: ')[2].strip()}") from error
    columns = {place: _tidy(column.to_numpy()) for place, column in cells.items()}
    filled = np.array([column != "" for column in columns.values()])
    if (spilled := filled[width:].any(axis=0)).any():
        raise InputError(f"{path}, line {spilled.argmax() + 1}: more than {width} cells")
    rows = np.flatnonzero(filled.any(axis=0))
    kept = {place: columns[place][rows] for place in range(width)}
    return pd.DataFrame(kept, index=rows + 1, dtype=object)


def _tidy(cells: np.ndarray) -> np.ndarray:
    """Trim each distinct text once, and undo `write_table`'s guard against formulas."""
    codes, texts = pd.factorize(cells)
    trimmed = (text.strip() for text in texts)
    plain = [text[1:] if text.startswith(_GUARDED_STARTS) else text for text in trimmed]
    return np.array(plain, dtype=object)[codes]


def require_filled(path: PathLike, table: pd.DataFrame) -> None:
    """Refuse a table from `read_cells` that has an empty cell."""
    for column in table:
        if (blank := table[column] == "").any():
            raise InputError(f"{path}, line {blank.idxmax()}: {column} is empty")


def read_numbers(column: pd.Series) -> pd.Series:
    """Text as numbers, with a decimal point or a decimal comma. What is not a number gives NaN."""
    try:
        return column.astype(float)
    except ValueError:
        return pd.to_numeric(column.str.replace(",", ".").str.replace("\u2212", "-"), "coerce")


def write_table(path: PathLike, table: pd.DataFrame, *, missing: str = "") -> None:
    """Write a CSV file in which no text can act as a spreadsheet formula."""

    def guarded(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{name: column.map(guarded) for name, column in texts.items()})
    with atomic_path(path) as scratch:
        safe.to_csv(scratch, index=False, na_rep=missing, lineterminator="\n")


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


def may_share_gender(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """An unknown gender may be the same one. Such trials can be the hard kind, so they count."""
    return (first == second) | (first == "") | (second == "")
