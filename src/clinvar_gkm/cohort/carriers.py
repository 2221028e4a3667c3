"""The carriers table. Calls are read from each input's own rows, where FILTER and GT are still its own."""

import io
import re
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinvar_gkm.questions.formats import write_delimited
from clinvar_gkm.vcf.matching import STATUSES, Outcome
from clinvar_gkm.vcf.reader import FILTER, FIXED_COLUMNS, Header, Rows, joined
from clinvar_gkm.vcf.sites import Numbers, mask, numbers

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

COLUMNS = (
    *("sample", "variant", "genotype", "copies", "variation_id", "name", "genes", "kind", "condition"),
    *("change", "before", "after", "stars_before", "stars_after", "part_of", "match", "filter", "file"),
)
_FORMAT = len(FIXED_COLUMNS)
_ROWS_PER_BATCH = 1 << 16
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
        SELECT * REPLACE (array_to_string(genes, '; ') AS genes),
            concat_ws('-', contigs.label, pos, ref, alt) AS variant
        FROM calls JOIN contigs USING (contig) JOIN findings USING (variation_id)
    )
    ORDER BY sample, place, pos, variant, variation_id, part_of NULLS FIRST, kind, condition NULLS FIRST,
        after, before, genotype, filter
"""


class CallWriter:
    """Writes the calls of the chosen samples that hold a matched allele."""

    def __init__(self, path: Path, source: str, header: Header, samples: list[str]) -> None:
        places = {name: place for place, name in enumerate(header.samples, _FORMAT + 1)}
        samples = sorted(samples, key=places.__getitem__)
        self._source, self._samples = source, pa.array(samples, pa.string())
        self._places = numbers([places[name] for name in samples])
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
        held, place = np.unique(row, return_inverse=True)
        texts, genotype = self._genotypes(rows.take(held))
        genotype = genotype[place]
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
        cells = (rows.first[:, None] + self._places).ravel()
        chosen = rows.cells(cells, cells)
        values = pc.list_element(pc.split_pattern(chosen, ":", max_splits=1), 0)
        # VCF puts GT first, and htslib reads it anywhere.
        if not mask(pc.match_substring_regex(formats := rows.column(_FORMAT), "^GT(:|$)")).all():
            keys = (each.split(b":") for each in formats.to_pylist() for _ in self._places)
            fields = (
                dict(zip(k, cell.split(b":"), strict=False))
                for k, cell in zip(keys, chosen.to_pylist(), strict=True)
            )
            values = pa.array([each.get(b"GT", b".") for each in fields], pa.binary())
        encoded = values.dictionary_encode()
        texts = [text.decode(errors="replace") for text in encoded.dictionary.to_pylist()]
        return texts, numbers(encoded.indices).reshape(len(rows.line), -1)


def write_carriers(
    sql: "DuckDBPyConnection", calls: list[Path], contigs: dict[str, tuple[int, str]], path: Path
) -> tuple[int, int]:
    """`contigs` has a place and a name for each input's contig. Returns the counts of rows and of samples."""
    count, samples = 0, set()
    with path.open("wb") as file:
        file.write("\t".join(COLUMNS).encode() + b"\n")
        if calls:
            places, labels = zip(*contigs.values(), strict=True)
            sql.register("contigs", pa.table({"contig": list(contigs), "place": places, "label": labels}))
            sql.read_parquet([*map(str, calls)]).create_view("calls")
            for batch in sql.sql(_CARRIERS).to_arrow_reader(_ROWS_PER_BATCH):
                count += len(batch)
                samples.update(batch["sample"].unique().to_pylist())
                lines = pc.binary_join_element_wise(*map(_cells, batch.columns), "\t")
                file.write(joined(pc.binary_join_element_wise(lines, "", "\n")))
    return count, len(samples)


def _cells(column: pa.Array) -> pa.Array:
    """As `write_delimited` writes them. It is slow, so it gets only distinct values that are not plain."""
    encoded = column.dictionary_encode()
    texts = encoded.dictionary.cast(pa.string())
    odd = pc.invert(pc.match_substring_regex(texts, "^([A-Za-z0-9][ !#-~]*)?$"))
    write_delimited(written := io.StringIO(), ([text] for text in texts.filter(odd).to_pylist()))
    texts = pc.replace_with_mask(texts, odd, pa.array(written.getvalue().splitlines(), pa.string()))
    return texts.take(encoded.indices).fill_null("")
