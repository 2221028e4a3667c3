"""Where files are kept: a folder, an S3, R2 or GCS bucket, or a web address, behind one interface."""

from pathlib import Path

from clinvar_gkm.errors import ClinvarGkmError, import_extra
from clinvar_gkm.store.base import ObjectInfo, Store
from clinvar_gkm.store.errors import ConflictError, MissingError, TransientError, WrongBytesError
from clinvar_gkm.store.folder import FolderStore

__all__ = [
    "ConflictError",
    "MissingError",
    "ObjectInfo",
    "Store",
    "TransientError",
    "WrongBytesError",
    "open_store",
]


def open_store(location: str | Path) -> Store:
    """Open a folder, `s3://bucket/prefix`, `gs://bucket/prefix` or (to read) `http(s)://host/path`."""
    scheme, separator, rest = str(location).partition("://")
    if not location:
        raise ClinvarGkmError("The store's location is empty. Give a folder, or an s3:// or gs:// address.")
    if not separator:
        return FolderStore(Path(location))
    bucket, _, prefix = rest.partition("/")
    # Each client library takes a good part of a second to import, so only the one in use is.
    match scheme.lower():
        case "s3" if bucket:
            import_extra("boto3", "s3")
            from clinvar_gkm.store.s3 import S3Store

            return S3Store(bucket, prefix)
        case "gs" if bucket:
            import_extra("google.cloud.storage", "gcp")
            from clinvar_gkm.store.gcs import GcsStore

            return GcsStore(bucket, prefix)
        case "http" | "https" if bucket:
            from clinvar_gkm.store.web import WebStore

            return WebStore(str(location))
    raise ClinvarGkmError(
        f"This {scheme}:// address is not a store. Give a folder, s3://BUCKET/PREFIX (R2 too), "
        "gs://BUCKET/PREFIX or https://HOST/PATH."
    )
