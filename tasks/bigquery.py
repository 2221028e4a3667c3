"""The optional load into BigQuery that follows a publication."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from clinvar_gkm.errors import import_extra
from clinvar_gkm.settings import GoogleSettings
from clinvar_gkm.store import open_store
from clinvar_gkm.store.errors import retried


@task(name="load-bigquery", cache_policy=NO_CACHE)
def load_bigquery(store: str, dataset: str | None = None) -> list[str]:
    """Bring the dataset up to date and return the paths loaded. With no dataset set, do nothing."""
    dataset = dataset or GoogleSettings.load().bigquery_dataset
    if dataset is None:
        return []
    prefect_gcp = import_extra("prefect_gcp", "gcp")
    from clinvar_gkm.publishing.bigquery import load_into_bigquery
    from clinvar_gkm.store.gcs import credentials_block, google_errors

    with google_errors("BigQuery"):
        client = (credentials_block() or prefect_gcp.GcpCredentials()).get_bigquery_client()
    return retried(lambda: load_into_bigquery(open_store(store), client, dataset))
