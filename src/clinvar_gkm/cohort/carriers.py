"""The carriers table. Calls are read from each input's own rows, where FILTER and GT are still its own."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinvar_gkm.questions.formats import write_delimited
from clinvar_gkm.vcf.matching import STATUSES, Outcome
from clinvar_gkm.vcf.reader import FILTER, FIXED_COLUMNS, Header, Rows
from clinvar_gkm.vcf.sites import Numbers, mask, numbers

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

COLUMNS = (
    *("sample", "variant", "genotype", "copies", "variation_id", "name", "genes", "kind", "condition"),
    *("change", "before", "after", "stars_before", "stars_after", "part_of", "match", "filter", "file"),
)
_CALLS = pa.schema(
    {
        **dict.fromkeys(
            ("sample", "contig", "ref", "alt", "genotype", "match", "filter", "file"), pa.string()
        ),
        **dict.fromkeys(("pos", "copies", "variation_id"), pa.int64()),
    }
)
_CARRIERS = f"""
    SELECT {", ".join(f'"{name}"' for name in COLUMNS)}
    FROM (
        SELECT *, concat_ws('-', contigs.label, pos, ref, alt) AS variant
        FROM calls JOIN contigs USING (contig) JOIN findings USING (variation_id)
    )
    ORDER BY sample, place, pos, variant, variation_id, part_of NULLS FIRST, kind, condition NULLS FIRST,
        after, before, genotype, filter
"""


class CallWriter:
    """Writes the calls of the chosen samples that hold a matched allele."""

    def __init__(self, path: Path, source: str, header: Header, samples: list[str]) -> None:
        places = {name: place for place, name in enumerate(header.samples, 1)}
        self._source, self._samples = source, pa.array(samples, pa.string())
        self._places = numbers([places[name] for name in samples])
        self._width = len(header.samples) + 1
        self._writer = pq.ParquetWriter(path, _CALLS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()

    def add(self, rows: Rows, alleles: pa.RecordBatch, outcome: Outcome, variation_ids: Numbers) -> None:
        # A change table has several rows for a variation.
        pairs = np.unique((outcome.allele << 40) | variation_ids)
        allele, variation_ids = pairs >> 40, pairs & ((1 << 40) - 1)
        if not len(allele):
            return
        row_of = numbers(alleles["row"])
        row = row_of[allele]
        number = allele - np.searchsorted(row_of, row) + 1
        texts, genotype = self._genotypes(rows.take(row))
        called = [re.split(r"[/|]", text) for text in texts]
        distinct, kind = np.unique(number, return_inverse=True)
        copies = numbers([[each.count(str(n)) for each in called] for n in distinct])[kind[:, None], genotype]
        pair, sample = np.nonzero(copies)
        columns = {
            **{name: alleles[name].take(allele[pair]) for name in ("contig", "pos", "ref", "alt")},
            "sample": self._samples.take(sample),
            "genotype": pa.array(texts, pa.string()).take(genotype[pair, sample]),
            "copies": copies[pair, sample],
            "variation_id": variation_ids[pair],
            "match": pa.array(STATUSES).take(outcome.status[allele[pair]]),
            "filter": rows.column(FILTER).take(row[pair]).cast(pa.string()),
            "file": pa.repeat(self._source, len(pair)),
        }
        self._writer.write_table(pa.table(columns, _CALLS))

    def _genotypes(self, rows: Rows) -> tuple[list[str], Numbers]:
        """The distinct GT values, and by row and sample a place among them."""
        cells = pc.split_pattern(rows.column(len(FIXED_COLUMNS)), "\t").flatten()
        starts = np.arange(len(rows.line)) * self._width
        chosen = cells.take((starts[:, None] + self._places).ravel())
        values = pc.list_element(pc.split_pattern(chosen, ":", max_splits=1), 0)
        # VCF puts GT first, and htslib reads it anywhere.
        if not mask(pc.match_substring_regex(formats := cells.take(starts), "^GT(:|$)")).all():
            keys = (each.split(b":") for each in formats.to_pylist() for _ in self._places)
            fields = (
                dict(zip(k, cell.split(b":"), strict=False))
                for k, cell in zip(keys, chosen.to_pylist(), strict=True)
            )
            values = pa.array([each.get(b"GT", b".") for each in fields], pa.binary())
        encoded = values.dictionary_encode()
        texts = [text.decode(errors="replace") for text in encoded.dictionary.to_pylist()]
        return texts, numbers(encoded.indices).reshape(len(starts), -1)


def write_carriers(
    sql: "DuckDBPyConnection", calls: list[Path], contigs: dict[str, tuple[int, str]], path: Path
) -> tuple[int, int]:
    """`contigs` has a place and a name for each input's contig. Returns the counts of rows and of samples."""
    count, samples = 0, set()

    def rows() -> Iterator[tuple[Any, ...]]:
        nonlocal count
        places, labels = zip(*contigs.values(), strict=True)
        sql.register("contigs", pa.table({"contig": list(contigs), "place": places, "label": labels}))
        sql.read_parquet([*map(str, calls)]).create_view("calls")
        result = sql.execute(_CARRIERS)
        while batch := result.fetchmany(4096):
            count += len(batch)
            samples.update(row[0] for row in batch)
            yield from batch

    with path.open("w", encoding="utf-8", newline="") as file:
        write_delimited(file, [COLUMNS])
        write_delimited(file, rows() if calls else ())
    return count, len(samples)
