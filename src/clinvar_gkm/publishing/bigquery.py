"""Loading published tables into a BigQuery dataset. Each table changes in one job, so a repeat is safe.

The tables hold the newest release. `gkm_change_log` gathers every release of the current line.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from google.api_core.exceptions import NotFound
from google.cloud import bigquery

from clinvar_gkm.files import scratch_folder
from clinvar_gkm.publishing.lines import now
from clinvar_gkm.store.base import Store
from clinvar_gkm.store.gcs import google_errors
from clinvar_gkm.store.index import LineIndex, StoredFile, read_line

CHANGE_LOG = "gkm_change_log"


def load_into_bigquery(store: Store, client: bigquery.Client, dataset: str) -> list[str]:
    """Bring `dataset` up to the store's newest release. Returns the paths that had to be loaded."""
    index = read_line(store)
    with google_errors(f"The BigQuery dataset {dataset}"):
        target = client.create_dataset(dataset, exists_ok=True)
        loader = _Loader(store, client, f"{target.project}.{target.dataset_id}")
        tables = index.newest.tables if index.newest else {}
        loaded = [file.path for name, file in tables.items() if loader.replace(name, file)]
        return loaded + list(loader.add_change_logs(index))


class _Loader:
    def __init__(self, store: Store, client: bigquery.Client, dataset: str) -> None:
        self.store, self.client, self.dataset = store, client, dataset

    def replace(self, name: str, file: StoredFile) -> bool:
        table_id = f"{self.dataset}.{name.replace('-', '_')}"
        description = f"{file.path} sha256:{file.sha256}"
        if self._description(table_id) == description:
            return False
        self._load(file, table_id)
        self._describe(table_id, description)
        return True

    def add_change_logs(self, index: LineIndex) -> Iterator[str]:
        table_id = f"{self.dataset}.{CHANGE_LOG}"
        description = f"The changes of each release of {index.line}"
        present = set()
        if self._description(table_id) == description:
            query = f"SELECT DISTINCT CAST(compare_release AS STRING) FROM `{table_id}`"
            present = {row[0] for row in self.client.query(query).result()}
        else:
            # A backfill has corrected history, so the old line's rows must go.
            self.client.delete_table(table_id, not_found_ok=True)
        for release in index.releases:
            file = release.change_tables.get(CHANGE_LOG)
            if file is None or release.release.isoformat() in present:
                continue
            if self._description(table_id) is None:
                self._load(file, table_id)
                self._describe(table_id, description)
            else:
                self._merge(file, table_id)
            yield file.path

    def _merge(self, file: StoredFile, table_id: str) -> None:
        incoming = f"{table_id}_incoming_{secrets.token_hex(4)}"
        # It expires, in case this process is killed before it can delete it.
        scratch = bigquery.Table(incoming, self.client.get_table(table_id).schema)
        scratch.expires = now() + timedelta(days=1)
        self.client.create_table(scratch)
        try:
            self._load(file, incoming)
            columns = [f"`{field.name}`" for field in self.client.get_table(incoming).schema]
            self.client.query(
                f"MERGE INTO `{table_id}` AS kept USING `{incoming}` AS added "
                "ON kept.compare_release = added.compare_release "
                "AND kept.section = added.section AND kept.pk = added.pk "
                f"WHEN NOT MATCHED THEN INSERT ({', '.join(columns)}) "
                f"VALUES ({', '.join(f'added.{column}' for column in columns)})"
            ).result()
        finally:
            self.client.delete_table(incoming, not_found_ok=True)

    def _load(self, file: StoredFile, table_id: str) -> None:
        config = bigquery.LoadJobConfig(source_format="PARQUET", write_disposition="WRITE_TRUNCATE")
        options = bigquery.ParquetOptions()
        options.enable_list_inference = True  # or a list becomes a struct of a list of structs
        config.parquet_options = options
        with self._checked_copy(file) as path, path.open("rb") as source:
            self.client.load_table_from_file(source, table_id, job_config=config).result()

    @contextmanager
    def _checked_copy(self, file: StoredFile) -> Iterator[Path]:
        with scratch_folder() as folder:
            self.store.download(file.path, folder / file.name, size=file.size, sha256=file.sha256)
            yield folder / file.name

    def _description(self, table_id: str) -> str | None:
        try:
            return str(self.client.get_table(table_id).description or "")
        except NotFound:
            return None

    def _describe(self, table_id: str, description: str) -> None:
        table = self.client.get_table(table_id)
        table.description = description
        self.client.update_table(table, ["description"])
