"""A store in an S3 bucket, or one that speaks its protocol, such as Cloudflare R2 or MinIO.

Keys, region and endpoint come from where boto3 looks: the AWS_* variables, a profile or a role.
"""

import base64
import hashlib
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.settings import S3Settings
from clinvar_gkm.store.base import CHUNK_BYTES, DEFAULT_HEADERS, BucketStore, Headers, ObjectInfo
from clinvar_gkm.store.errors import ConflictError, MissingError, TransientError, error_for_status, retried

# R2 needs all parts but the last to be equal. The limit of 10,000 parts allows 335 GB.
PART_BYTES = 32 << 20
PARTS_AT_ONCE = 4

_CONFIG = Config(
    retries={"mode": "standard", "max_attempts": 2},
    connect_timeout=15,
    # R2 can refuse boto3's default CRC32, so each body carries its MD5 instead.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_BROKEN = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError)


def _body(data: bytes) -> dict[str, Any]:
    md5 = hashlib.md5(data, usedforsecurity=False).digest()
    return {"Body": data, "ContentMD5": base64.b64encode(md5).decode()}


class S3Store(BucketStore):
    def __init__(self, bucket: str, prefix: str = "", client: Any = None) -> None:
        super().__init__("s3", bucket, prefix)
        self.bucket = bucket
        config = _CONFIG.merge(Config(read_timeout=S3Settings.load().s3_timeout_seconds))
        try:
            self.client = client or boto3.Session().client("s3", config=config)
        except (exceptions.BotoCoreError, ValueError) as error:
            raise ClinvarGkmError(f"{self.location}: check the AWS_* settings: {error}") from error

    def _object(self, path: str) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.key(path)}

    def stat(self, path: str) -> ObjectInfo | None:
        with suppress(MissingError), self._errors(self.url(path)):
            found = self.client.head_object(**self._object(path))
            return ObjectInfo(path, found["ContentLength"], found["ETag"])
        return None

    def list(self, folder: str = "") -> Iterator[ObjectInfo]:
        paginator = self.client.get_paginator("list_objects_v2")
        with self._errors(self.location):
            for page in paginator.paginate(Bucket=self.bucket, Prefix=self.folder_key(folder)):
                for found in page.get("Contents", ()):
                    if not found["Key"].endswith("/"):  # consoles make these to stand for folders
                        yield ObjectInfo(found["Key"].removeprefix(self.prefix), found["Size"], found["ETag"])

    def stream(self, path: str, start: int = 0, version: str | None = None) -> Generator[bytes, None, None]:
        options = ({"Range": f"bytes={start}-"} if start else {}) | ({"IfMatch": version} if version else {})
        with self._errors(self.url(path)):
            try:
                response = self.client.get_object(**self._object(path), **options)
            except exceptions.ClientError as error:
                if error.response["Error"].get("Code") == "InvalidRange":
                    return
                raise
            with closing(response["Body"]) as body:
                yield from body.iter_chunks(CHUNK_BYTES)

    def write(
        self,
        path: str,
        content: Path | bytes,
        *,
        replaces: str | None = None,
        headers: Headers = DEFAULT_HEADERS,
    ) -> None:
        condition = {"IfMatch": replaces} if replaces else {"IfNoneMatch": "*"}
        served_as = {"ContentType": headers.content_type, "CacheControl": headers.cache_control}
        try:
            with self._errors(self.url(path)):
                if isinstance(content, Path) and content.stat().st_size > PART_BYTES:
                    self._write_parts(path, content, served_as, condition)
                else:
                    data = content.read_bytes() if isinstance(content, Path) else content
                    self.client.put_object(**self._object(path), **_body(data), **served_as, **condition)
        except MissingError as error:
            raise ConflictError(f"{self.url(path)} has been removed.") from error

    def _write_parts(
        self, path: str, source: Path, served_as: dict[str, str], condition: dict[str, str]
    ) -> None:
        """boto3's own multipart upload cannot carry a condition."""
        started = self.client.create_multipart_upload(**self._object(path), **served_as)
        upload = self._object(path) | {"UploadId": started["UploadId"]}

        def send(offset: int) -> dict[str, Any]:
            number = offset // PART_BYTES + 1
            with source.open("rb") as file, self._errors(self.url(path)):
                file.seek(offset)
                sent = self.client.upload_part(**upload, PartNumber=number, **_body(file.read(PART_BYTES)))
            return {"PartNumber": number, "ETag": sent["ETag"]}

        try:
            with ThreadPoolExecutor(PARTS_AT_ONCE) as pool:
                offsets = range(0, source.stat().st_size, PART_BYTES)
                parts = tuple(pool.map(lambda offset: retried(lambda: send(offset)), offsets))
            self.client.complete_multipart_upload(**upload, MultipartUpload={"Parts": parts}, **condition)
        except BaseException:
            with suppress(exceptions.BotoCoreError, exceptions.ClientError):
                self.client.abort_multipart_upload(**upload)
            raise

    def delete(self, path: str) -> None:
        with suppress(MissingError), self._errors(self.url(path)):
            self.client.delete_object(**self._object(path))

    @contextmanager
    def _errors(self, source: str) -> Iterator[None]:
        try:
            yield
        except exceptions.ClientError as error:
            code, status = (
                error.response["Error"].get("Code"),
                error.response["ResponseMetadata"]["HTTPStatusCode"],
            )
            if code == "NoSuchBucket":
                raise ClinvarGkmError(f"{source}: there is no bucket named {self.bucket}.") from None
            # NoSuchUpload is the answer to a repeated completion, whose first attempt may have worked.
            if code in ("NoSuchUpload", "BadDigest", "RequestTimeout"):
                raise TransientError(f"{source}: the upload was not confirmed ({code}).") from None
            # The server's own text can quote the access key.
            advice = " Check the AWS_* credentials and their rights." if status in (401, 403) else ""
            raise error_for_status(status, f"{source}: the server answered {code}.{advice}") from None
        except _BROKEN as error:
            raise TransientError(f"{source}: {error}") from None
        except exceptions.NoCredentialsError:
            raise ClinvarGkmError(
                f"{source}: there are no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                "AWS_PROFILE; for R2, also AWS_ENDPOINT_URL_S3."
            ) from None
        except exceptions.BotoCoreError as error:
            raise ClinvarGkmError(f"{source}: {' '.join(str(error).splitlines())}") from None
