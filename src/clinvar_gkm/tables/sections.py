"""One Parquet table for each section of a bundle, in the bundle's order."""

from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa

from clinvar_gkm.bundle.blocks import Block
from clinvar_gkm.bundle.reader import Bundle, batched, text_size
from clinvar_gkm.bundle.records import split_lines
from clinvar_gkm.progress import progress
from clinvar_gkm.tables.columns import SECTION_COLUMNS, Row
from clinvar_gkm.tables.parquet import arrays_of_rows, table_writer
from clinvar_gkm.workers import Workers

# Of JSON. A look-up reads one row group.
ROW_GROUP_BYTES = 1 << 23


class _TableJob(NamedTuple):
    section: str
    blocks: list[Block]
    path: Path


def table_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.parquet"


def write_section_tables(bundle: Bundle, folder: Path, workers: Workers, sections: Iterable[str]) -> None:
    """A section that the bundle lacks gets a table with no rows, so that queries need not change."""
    jobs = [_TableJob(section, bundle.sections[section], table_path(folder, section)) for section in sections]
    jobs.sort(key=lambda job: -text_size(job.blocks))
    with progress("Writing tables", sum(text_size(job.blocks) for job in jobs)) as advance:
        for size in workers.map_uneven(_write_table, jobs):
            advance(size)


def section_batch(section: str, keys: list[bytes], texts: list[bytes], rows: list[Row]) -> pa.RecordBatch:
    columns = SECTION_COLUMNS[section]
    typed = arrays_of_rows(rows, columns.types.values())
    return pa.RecordBatch.from_arrays(
        [pa.array(keys, pa.string()), *typed, _as_text(texts)], schema=columns.schema
    )


def _as_text(texts: list[bytes]) -> pa.Array:
    """Parsing has shown that they are UTF-8, so Arrow need not look again."""
    offsets = np.fromiter(accumulate(map(len, texts), initial=0), np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(texts)))


def _write_table(job: _TableJob) -> int:
    columns = SECTION_COLUMNS[job.section]
    with table_writer(job.path, columns.schema) as writer:
        for group in batched(job.blocks, ROW_GROUP_BYTES):
            batches = []
            for block in group:
                keys, texts = split_lines(block.lines())
                # One record at a time: a block's worth would not fit in the processor's cache.
                rows = [*map(columns.row, map(orjson.loads, texts))]
                batches.append(section_batch(job.section, keys, texts, rows))
            writer.write_table(pa.Table.from_batches(batches).combine_chunks())
    return text_size(job.blocks)
