"""The entries of a list as people save it: one id a line, or a table with a column of them.

A bare number is a Variation ID only where nothing suggests that it is a sample's number or a position.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.questions.identifiers import Identifier, Kind, parse_identifier
from clinvar_gkm.tabular import Row, read_rows

_SAMPLE_ROWS = 200
# Columns by their names without spaces and signs, most exact first, and what a bare number in each means.
_VARIANT_COLUMNS = {
    **dict.fromkeys(("variationid", "clinvarvariationid", "clinvarid", "clinvar", "variation", "vcv"), ""),
    "rcv": "RCV",
    "scv": "SCV",
    **dict.fromkeys(("vrsid", "vrs", "spdi", "canonicalspdi", "hgvs", "hgvsg", "hgvsc"), ""),
    **dict.fromkeys(("rsid", "rs", "dbsnp", "dbsnpid", "rsdbsnp"), "rs"),
}
_GENE_COLUMNS = {
    **dict.fromkeys(
        ("gene", "genesymbol", "symbol", "genename", "hgncsymbol", "approvedsymbol"), "ncbigene:"
    ),
    **dict.fromkeys(("geneid", "ncbigeneid", "entrezid", "entrezgeneid"), "ncbigene:"),
    "hgncid": "HGNC:",
}
_VAGUE_COLUMNS = dict.fromkeys(("variant", "variantid", "accession", "id", "identifier", "entry"), "")
_COLUMNS = _VARIANT_COLUMNS | _GENE_COLUMNS | _VAGUE_COLUMNS
_COORDINATE_COLUMNS = (
    {"chrom", "chr", "chromosome"},
    {"pos", "position", "positionvcf"},
    {"ref", "reference", "refallele", "referenceallele", "referenceallelevcf"},
    {"alt", "alternate", "altallele", "alternateallele", "alternateallelevcf"},
)
# ClinVar's other number, which would match unrelated variations.
_ALLELE_ID = "alleleid"
_GENE_NAMED_AS_A_COLUMN = "IDS"
# Not a sample's number such as `#12`, or a spreadsheet's `#N/A` or `#REF!`.
_COMMENT = re.compile(r"#(?!(\d+|N/A|[A-Z/0]+[!?])$)")
_SEVERAL_ALTS = re.compile(r"(\w+[-:]\d+[-:][ACGTN]+[-:])([ACGTN]+(?:,[ACGTN]+)+)", re.IGNORECASE)
_SYMBOL = re.compile(r"[A-Z][A-Z0-9@-]*(orf\d+)?")


class Entry(NamedTuple):
    # None for an entry that did not come from a file.
    line: int | None
    text: str
    # None if the text is no id.
    identifier: Identifier | None


class _Column(NamedTuple):
    # One place, or four for coordinates.
    places: tuple[int, ...]
    number_prefix: str = ""

    def text(self, row: Row) -> str:
        if max(self.places) >= len(row.cells):
            return ""
        if len(self.places) > 1:
            cells = [row.cells[place] for place in self.places]
            return "-".join(cells) if all(cells) else ""
        cell = row.cells[self.places[0]]
        return self.number_prefix + cell if cell.isdecimal() else cell


def read_list(path: Path, column: str | None = None, sheet: str | None = None) -> list[Entry]:
    rows = list(read_rows(path, sheet=sheet))
    named = column if column and not column.isdecimal() else None
    header = next((row for row in rows[:_SAMPLE_ROWS] if _is_header(row, named)), None)
    if named and not header:
        raise ClinvarGkmError(f"{path} has no column named {named!r}.")
    body = [row for row in rows if _is_entry(row, header)]
    if not body:
        raise ClinvarGkmError(f"{path} has no entries.")
    columns = _columns(path, header, body[:_SAMPLE_ROWS], column)
    return [entry for row in body for entry in (_entries(row, columns) if columns else _every_cell(row))]


def _is_entry(row: Row, header: Row | None) -> bool:
    if _COMMENT.match(row.cells[0]) or (header and row.cells == header.cells):
        return False
    if not header or row.line > header.line:
        return True
    # What stands above a header is a title, unless it is an id or looks like the rows below.
    return _tells(row.cells[0]) or (len(row.cells) == len(header.cells) and any(map(_is_id, row.cells)))


def _name(cell: str) -> str:
    name = re.sub(r"\(s\)|[^a-z0-9]", "", cell.lower())
    return name.removesuffix("s") if name.removesuffix("s") in (*_COLUMNS, _ALLELE_ID) else name


def _is_header(row: Row, wanted: str | None) -> bool:
    if wanted:
        return _name(wanted) in map(_name, row.cells)
    names = [_name(cell) for cell in row.cells if cell != _GENE_NAMED_AS_A_COLUMN]
    if row.cells[0].startswith("# ") and len(row.cells) == 1:
        return False
    known = _ALLELE_ID in names or not _COLUMNS.keys().isdisjoint(names) or _coordinates_in(names)
    return bool(known) and not any(_tells(cell) or cell.isdecimal() for cell in row.cells)


def _coordinates_in(names: list[str]) -> _Column | None:
    places = [[place for place, name in enumerate(names) if name in each] for each in _COORDINATE_COLUMNS]
    return _Column(tuple(found[-1] for found in places)) if all(places) else None


def _tells(text: str) -> bool:
    """Whether the text can be nothing but a variant's id."""
    identifier = parse_identifier(text)
    return bool(
        identifier and identifier.kind != Kind.GENE and not text.replace(",", "").replace(".", "").isdecimal()
    )


def _starts_with_variant(text: str) -> bool:
    return any(_tells(entry.text) for entry in _split(0, text)[:1])


def _columns(path: Path, header: Row | None, sample: list[Row], chosen: str | None) -> list[_Column]:
    """The columns to take a row's entry from, in order of preference. Empty if every cell is an entry."""
    names = [*map(_name, header.cells)] if header else []
    width = max(len(names), *(len(row.cells) for row in sample))
    every = [
        _Column((place,), _COLUMNS.get(name, "")) for place, name in enumerate((names + [""] * width)[:width])
    ]
    if chosen:
        place = int(chosen) - 1 if chosen.isdecimal() else names.index(_name(chosen))
        if not 0 <= place < width:
            raise ClinvarGkmError(f"{path} has no column {chosen}: it has {width}.")
        return [every[place]]
    if width == 1 and _ALLELE_ID not in names:
        return every

    def mostly(column: _Column, test: Callable[[str], object]) -> bool:
        texts = [text for row in sample if (text := column.text(row))]
        return 2 * sum(map(bool, map(test, texts))) > len(texts)

    found = [every[names.index(name)] for name in _VARIANT_COLUMNS if name in names]
    coordinates = _coordinates_in(names) if header else _Column((0, 1, 2, 3))
    if coordinates and (header or mostly(coordinates, _tells)):
        found.insert(sum(column.number_prefix != "rs" for column in found), coordinates)
    if not header and not found and all(_is_id(cell) for row in sample for cell in row.cells if cell):
        kinds = {_is_id(cell) for row in sample for cell in row.cells if cell}
        if len(sample) == 1 or (len(kinds) == 1 and kinds != {"number"}):
            return []
    found += (column for column in every if column not in found and mostly(column, _starts_with_variant))
    if found:
        return found
    vague = [every[names.index(name)] for name in _VAGUE_COLUMNS if name in names]
    genes = [every[names.index(name)] for name in _GENE_COLUMNS if name in names]
    candidates = [column for column in (vague if header else every) if mostly(column, _is_id)] + genes[:1]
    if len(candidates) != 1 or (not header and mostly(candidates[0], str.isdecimal)):
        columns = (
            f"line {header.line}: its columns are {', '.join(map(repr, header.cells))}"
            if header
            else "it has no header"
        )
        warning = " An AlleleID is not a Variation ID." * (_ALLELE_ID in names)
        raise ClinvarGkmError(
            f"{path}: which column to read is not clear ({columns}). "
            f"Give --column with a name or number.{warning}"
        )
    return genes or candidates


def _is_id(text: str) -> str | None:
    """How the text looks, if it looks like an id at all. Unlike a word, a gene's symbol is in capitals."""
    if _tells(text):
        return "variant"
    return "number" if text.isdecimal() else "symbol" if _SYMBOL.fullmatch(text) else None


def _entries(row: Row, columns: list[_Column]) -> list[Entry]:
    texts = [text for column in columns if (text := column.text(row))]
    for text in texts:
        if entries := _split(row.line, text):
            return entries
    return [Entry(row.line, texts[0] if texts else ", ".join(filter(None, row.cells)), None)]


def _every_cell(row: Row) -> Iterator[Entry]:
    for cell in filter(None, row.cells):
        yield from _split(row.line, cell) or [Entry(row.line, cell, None)]


def _split(line: int, text: str) -> list[Entry]:
    """A cell may have a comment, or several ids. Empty if any part of it is no id."""
    if identifier := parse_identifier(text):
        return [Entry(line, text, identifier)]
    bare = re.sub(r"\s#.*", "", text)
    if several := _SEVERAL_ALTS.fullmatch(bare):
        bare = " ".join(several[1] + alt for alt in several[2].split(","))
    pieces = [bare] if parse_identifier(bare) else [piece for piece in re.split(r"[\s,;|]+", bare) if piece]
    looks = {_is_id(piece) for piece in pieces}
    # In `BRCA1 5382` the number is no Variation ID.
    if not pieces or (len(pieces) > 1 and (None in looks or ("number" in looks and len(looks) > 1))):
        return []
    entries = [Entry(line, piece, parse_identifier(piece)) for piece in pieces]
    return entries if all(entry.identifier for entry in entries) else []
