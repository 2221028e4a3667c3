"""The one reader of tables as people save them: text, CSV, TSV and xlsx, compressed or not.

Content decides the format, never the file's name. Every cell is text with its outer spaces removed.
Empty rows are left out, and each row keeps the line number that an editor or spreadsheet shows.
"""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

from clinvar_gkm.compressed import open_compressed
from clinvar_gkm.errors import ClinvarGkmError

_SAMPLE_ROWS = 200
_DELIMITERS = "\t;,|"
# Separators mean nothing inside quotes, or inside brackets as in c.[76A>C;83G>C].
_ENCLOSED = re.compile(r'"[^"]*"|\[[^]\t\n]*]|\([^)\t\n]*\)')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b", re.IGNORECASE
)


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    header: Row
    # Each has as many cells as the header. They are read from the file as they are asked for, once.
    rows: Iterator[Row]

    def column(self, *names: str) -> int | None:
        """The place of the first of these columns that the table has, however its name is spelled."""
        keys = [column_key(name) for name in self.header.cells]
        return next((keys.index(key) for key in map(column_key, names) if key in keys), None)

    def records(self) -> Iterator[dict[str, str]]:
        return (dict(zip(self.header.cells, row.cells, strict=True)) for row in self.rows)


def column_key(name: str) -> str:
    """What `Gene ID`, `gene_id` and `#GeneID` have in common."""
    return re.sub(r"[\s#_-]", "", name).casefold()


def is_web_page(start: bytes) -> bool:
    return bool(_WEB_PAGE.match(start))


def refuse_pipe(path: Path) -> None:
    """A file's start is read to tell its format, and a pipe would not give that again."""
    if path.is_fifo() or path.is_char_device() or path.is_socket():
        raise ClinvarGkmError(f"{path} is a pipe or a device. Save its content to a file, and name that.")


def read_rows(
    path: Path, *, sheet: str | None = None, delimiter: str | None = None, quotes: bool = True
) -> Iterator[Row]:
    """Every row that is not empty, titles and header included, without its trailing empty cells."""
    refuse_pipe(path)
    with open_compressed(path) as (file, _):
        start = file.read(512)
    if is_web_page(start):
        raise ClinvarGkmError(f"{path} is a web page, not a table.")
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise ClinvarGkmError(f"{path} is an .xls or password-protected workbook. Save it as .xlsx or CSV.")
    is_workbook = start.startswith(b"PK\x03\x04")
    for line, raw in _sheet_rows(path, sheet) if is_workbook else _text_rows(path, delimiter, quotes):
        cells = [cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        # A table that is copied from a chat comes between fences.
        if cells and not (len(cells) == 1 and cells[0].startswith("```")):
            yield Row(line, tuple(cells))


def read_table(
    path: Path,
    *,
    columns: Collection[str] = (),
    sheet: str | None = None,
    delimiter: str | None = None,
    quotes: bool = True,
) -> Table:
    """A table with a header: the first row that names one of `columns`, or else the first below any title."""
    rows = read_rows(path, sheet=sheet, delimiter=delimiter, quotes=quotes)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise ClinvarGkmError(f"{path} is empty.")
    place = _row_naming(columns, sample, path) if columns else _first_below_title(sample)
    header = _named(sample[place], path)
    return Table(header, _fitted(chain(sample[place + 1 :], rows), header, path))


def _row_naming(columns: Collection[str], sample: list[Row], path: Path) -> int:
    wanted = set(map(column_key, columns))
    for place, row in enumerate(sample):
        if wanted & set(map(column_key, row.cells)):
            return place
    raise ClinvarGkmError(f"{path} has no header with a column named {' or '.join(columns)}.")


def _first_below_title(sample: list[Row]) -> int:
    usual = median_high(len(row.cells) for row in sample[len(sample) // 2 :])
    if usual == 1 and all(len(row.cells) == 1 for row in sample):
        # With one column, only an empty row sets a title apart, and not in a double-spaced file.
        gaps = [later.line - row.line > 1 for row, later in pairwise(sample[:5])]
        return gaps.index(True) + 1 if any(gaps) and not gaps[-1] else 0
    for place, row in enumerate(sample):
        is_comment = row.cells[0].startswith("#") and len(row.cells) < usual
        # A title is one cell, or a label and its value above a wider table.
        if len(row.cells) > (2 if usual > 3 else 1) and not is_comment:
            return place
    return 0


def _named(header: Row, path: Path) -> Row:
    names = tuple(name or f"column_{place}" for place, name in enumerate(header.cells, 1))
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ClinvarGkmError(f"{path}, line {header.line}: the header has {count} columns named {name!r}.")
    return Row(header.line, names)


def _fitted(rows: Iterable[Row], header: Row, path: Path) -> Iterator[Row]:
    width = len(header.cells)
    for row in rows:
        if len(row.cells) > width:
            raise ClinvarGkmError(
                f"{path}, line {row.line}: {len(row.cells)} cells, but the header on line {header.line} has "
                f"{width}. Name every column, and put quotes around a value that holds the separator."
            )
        if row.cells != header.cells:  # files that were joined repeat it
            yield Row(row.line, row.cells + ("",) * (width - len(row.cells)))


def _text_rows(path: Path, delimiter: str | None, quotes: bool) -> Iterator[tuple[int, list[str]]]:
    line = 1
    try:
        with open_compressed(path) as (file, _), io.TextIOWrapper(file, encoding="utf-8-sig") as text:
            sample = list(islice(text, _SAMPLE_ROWS))
            if any("\0" in each for each in sample):
                raise UnicodeError
            if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
                delimiter, sample[0] = hint[1], "\n"
            reader = csv.reader(
                chain(sample, text),
                delimiter=delimiter or _delimiter_of(sample),
                quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
                skipinitialspace=True,
                strict=True,
            )
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
    except UnicodeError:
        raise ClinvarGkmError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx.") from None
    except csv.Error as error:
        if "field limit" in str(error):
            raise ClinvarGkmError(
                f"{path}, line {line}: a cell has more than {csv.field_size_limit():,} characters. "
                "Close its quote, or put one entry on each line."
            ) from None
        raise ClinvarGkmError(
            f"{path}, line {line}: a quote is misplaced or never closed ({error})."
        ) from None


def _delimiter_of(sample: list[str]) -> str:
    """The separator that most lines have equally often. A list of single values has none."""
    lines = [line for line in _ENCLOSED.sub("x", "".join(sample)).split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("# ")] or lines

    def evidence(delimiter: str) -> tuple[int, int, bool, int]:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        usual, agreeing = counts.most_common(1)[0] if counts else (0, 0)
        return counts.total(), agreeing, delimiter == "\t", usual

    best = max(_DELIMITERS, key=evidence)
    # Values hold commas all the time, and hardly ever a tab.
    if 2 * evidence("\t")[0] > len(lines):
        return "\t"
    # Title lines can outnumber a short table's rows.
    is_table = len(lines) <= 2 * evidence(best)[0] or all(best in line for line in lines[-2:])
    return best if is_table else "\t"


def _sheet_rows(path: Path, sheet: str | None) -> Iterator[tuple[int, list[str]]]:
    import openpyxl  # slow to import, and most tables are text

    try:
        with path.open("rb") as file:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            for each in sheets:
                each.reset_dimensions()  # some programs state them wrongly
            filled = [each for each in sheets if any(set(row) - {None} for row in each.values)]
            visible = [each for each in filled if each.sheet_state == "visible"]
            chosen = [each for each in sheets if each.title == sheet] if sheet else visible
            if len(chosen) > 1 or (sheet and not chosen):
                titles = ", ".join(repr(each.title) for each in filled)
                problem = f"no sheet {sheet!r}" if sheet else "several sheets, and only one can be read"
                raise ClinvarGkmError(f"{path} has {problem}. It has {titles}.")
            for line, values in enumerate(chosen[0].values if chosen else (), 1):
                yield line, [_cell_text(value) for value in values]
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise ClinvarGkmError(f"{path} is not a whole .xlsx workbook: {error}") from None


def _cell_text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float() if value.is_integer():
            return str(int(value))
        case datetime():
            return value.date().isoformat() if value.time() == time() else value.isoformat()
    return str(value)
