"""All the tables of a full bundle: one for each section, and the flat ones that join them."""

from pathlib import Path
from typing import NamedTuple

from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.bundle.sections import SECTIONS
from clinvar_gkm.tables.flat import FLAT_SCHEMAS, JOINED_SECTIONS, attach_tables, flat_batches
from clinvar_gkm.tables.parquet import sql_connection, write_table
from clinvar_gkm.tables.sections import table_path, write_section_tables
from clinvar_gkm.workers import Workers


class FlatJob(NamedTuple):
    tables: Path
    scratch: Path


def write_tables(bundle: Bundle, folder: Path, scratch: Path, workers: Workers) -> None:
    write_section_tables(bundle, folder, workers, JOINED_SECTIONS)
    # The joins alone would leave cores idle.
    with workers.beside(_write_flat_tables, FlatJob(folder, scratch)) as finish:
        write_section_tables(bundle, folder, workers, [s for s in SECTIONS if s not in JOINED_SECTIONS])
        finish()


def _write_flat_tables(job: FlatJob) -> None:
    with sql_connection(job.scratch) as sql:
        attach_tables(sql, job.tables)
        for name, schema in FLAT_SCHEMAS.items():
            write_table(table_path(job.tables, name), schema, flat_batches(sql, name))
