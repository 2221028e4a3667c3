"""Where a flow's chunks and key ranges run: in local processes, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from clinvar_gkm.errors import ClinvarGkmError, import_extra
from clinvar_gkm.settings import Settings
from clinvar_gkm.workers import Workers, local_workers

_SECONDS_TO_CONNECT = 60


class ClusterSettings(Settings):
    # A running scheduler. Its workers need this package, and the staging folder at the same path.
    dask_address: str | None = None


@contextmanager
def flow_workers(count: int | None, input_bytes: int) -> Iterator[Workers]:
    """Jobs are not Prefect tasks: there are thousands, and each task would cost 0.2 s of bookkeeping."""
    address = ClusterSettings.load().dask_address
    if address is None:
        with local_workers(count, input_bytes) as workers:
            yield workers
        return
    prefect_dask = import_extra("prefect_dask", "dask")
    try:
        client = prefect_dask.PrefectDaskClient(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except OSError as error:
        raise ClinvarGkmError(f"The Dask scheduler at {address} cannot be reached: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except TimeoutError as error:
            raise ClinvarGkmError(f"The Dask scheduler at {address} has no workers.") from error
        yield Workers(client.get_executor(pure=False), count or sum(client.nthreads().values()))
