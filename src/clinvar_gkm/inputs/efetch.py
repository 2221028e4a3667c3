"""ClinVar's current records for a list of Variation IDs, from NCBI's E-utilities."""

import re
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import httpx
from lxml import etree

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.paging import ask
from clinvar_gkm.inputs.settings import InputSettings
from clinvar_gkm.inputs.steps import EfetchSource
from clinvar_gkm.store import TransientError
from clinvar_gkm.store.errors import retried
from clinvar_gkm.store.web import without_secrets
from clinvar_gkm.tabular import column_key, read_rows, read_table

MOST_IDS = 10_000
# NCBI allows 3 requests a second, or 10 with an API key.
_SECONDS_APART, _SECONDS_APART_WITH_KEY = 0.34, 0.11
_ID = re.compile(r"(\d{1,9})|VCV(\d{1,9})(?:\.\d+)?", re.IGNORECASE)
_ID_COLUMNS = ("Variation ID", "Variation IDs", "ClinVar Variation ID", "VCV")
# Steps run side by side, and the limit is on all their requests together.
_TURN = threading.Lock()


def parse_ids(text: str) -> list[int]:
    """Distinct Variation IDs in order, from ids or VCV accessions with commas or spaces between them."""
    ids = sorted({_variation_id(word, "") for word in re.findall(r"[^\s,;]+", text)})
    if not ids:
        raise ClinvarGkmError("No Variation ID was given.")
    if len(ids) > MOST_IDS:
        raise ClinvarGkmError(f"{len(ids):,} ids pass the limit of {MOST_IDS:,}. Use the weekly release.")
    return ids


def read_ids(path: Path) -> list[int]:
    """The ids of a plain list, or of a table's Variation ID column."""
    rows = list(read_rows(path))
    # Beside other columns, a bare `ID` may as well number the samples.
    names = _ID_COLUMNS if any(len(row.cells) > 1 for row in rows) else (*_ID_COLUMNS, "ID")
    if {column_key(cell) for row in rows for cell in row.cells} & set(map(column_key, names)):
        table = read_table(path, columns=names)
        column = table.column(*names) or 0
        cells = [(row.line, row.cells[column]) for row in table.rows]
    else:
        cells = [(row.line, cell) for row in rows if not row.cells[0].startswith("#") for cell in row.cells]
    return [_variation_id(cell, f"{path}, line {line}: ") for line, cell in cells]


def _variation_id(word: str, place: str) -> int:
    if not (parts := _ID.fullmatch(word)):
        raise ClinvarGkmError(f"{place}{word!r} is not a Variation ID (12345) or a VCV accession.")
    return int(parts[1] or parts[2])


def save_records(
    client: httpx.Client, source: EfetchSource, raw: Path, joined: Path, advance: Callable[[int], None]
) -> int:
    """Write the replies one after another as they came, and their records as one XML document."""
    ids, missing = parse_ids(source.ids), list[int]()
    with raw.open("wb") as replies, joined.open("wb") as document:
        document.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<ClinVarResult-Set>\n')
        for start in range(0, len(ids), source.batch_size):
            batch = ids[start : start + source.batch_size]
            reply, records = retried(partial(_fetch, client, source.url, batch))
            replies.write(reply)
            document.writelines(records[str(each)] + b"\n" for each in batch if str(each) in records)
            missing += (each for each in batch if str(each) not in records)
            advance(len(batch))
        document.write(b"</ClinVarResult-Set>\n")
    if missing:
        raise ClinvarGkmError(
            f"ClinVar has no current record for {len(missing)} of the ids: {', '.join(map(str, missing))}. "
            "They may have been replaced or removed. Correct them or leave them out."
        )
    return len(ids)


def _fetch(client: httpx.Client, url: str, ids: Iterable[int]) -> tuple[bytes, dict[str, bytes]]:
    form = {"db": "clinvar", "rettype": "vcv", "is_variationid": "", "tool": "clinvar-gkm"}
    form["id"] = ",".join(map(str, ids))
    if key := InputSettings.load().ncbi_api_key:
        form["api_key"] = key.get_secret_value()
    with _TURN:
        try:
            reply, _ = ask(client, "POST", httpx.URL(url), data=form)
        finally:
            time.sleep(_SECONDS_APART_WITH_KEY if key else _SECONDS_APART)
    try:
        root = etree.fromstring(reply, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise TransientError(
            f"{without_secrets(url)} sent a reply that is not whole XML: {error.msg}"
        ) from None
    if root.tag != "ClinVarResult-Set":
        cause = " ".join(root.findtext(".//ERROR", f"<{root.tag!s}>").split())[:200]
        raise TransientError(f"{without_secrets(url)} sent an error in place of records: {cause!r}")
    return reply, {
        record.get("VariationID", ""): etree.tostring(record, encoding="utf-8", with_tail=False)
        for record in root.iter("VariationArchive")
    }
