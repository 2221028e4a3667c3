"""Purging Cloudflare's cache of changed and removed paths."""

import hashlib
from contextlib import suppress
from functools import partial

import httpx

from clinvar_gkm.contracts import registry
from clinvar_gkm.documents import Document
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.settings import PublishingSettings
from clinvar_gkm.store.base import Headers, Store
from clinvar_gkm.store.errors import MissingError, retried
from clinvar_gkm.store.web import web_client, web_errors
from clinvar_gkm.store.writes import update

URLS_PER_CALL = 100
_FOLDER = registry.OWED_PURGE.template.partition("/")[0]


class OwedPurge(Document):
    paths: list[str]


class _Answer(Document):
    success: bool


def owe_purge(store: Store, paths: list[str], settings: PublishingSettings) -> None:
    """Note paths before they are removed. Afterwards nothing else would show that a cache may hold them."""
    if paths and settings.cloudflare_zone_id:
        note = OwedPurge(paths=paths).to_bytes()
        path = registry.OWED_PURGE.template.format(name=hashlib.sha256(note).hexdigest()[:32])
        update(store, path, lambda _: note, Headers(registry.OWED_PURGE.content_type))


def purge(store: Store, changed: list[str], settings: PublishingSettings) -> None:
    """Purge `changed` and whatever this or an earlier run has noted."""
    notes: dict[str, list[str]] = {}
    for file in retried(lambda: list(store.list(_FOLDER))):
        with suppress(MissingError):  # another run has just settled it
            notes[file.path] = OwedPurge.parse(store.read(file.path), store.url(file.path)).paths
    # A file that is still there could be cached again, so its note has to stay.
    settled = [
        note for note, paths in notes.items() if not any(retried(partial(store.stat, p)) for p in paths)
    ]
    urls = [f"{settings.base_url}/{path}" for path in sorted(set(changed).union(*notes.values()))]
    with web_client() as client:
        for start in range(0, len(urls), URLS_PER_CALL):
            retried(partial(_call, client, urls[start : start + URLS_PER_CALL], settings))
    for note in settled:
        retried(partial(store.delete, note))


def _call(client: httpx.Client, urls: list[str], settings: PublishingSettings) -> None:
    assert settings.cloudflare_api_token, "the settings insist on one with a zone"
    with web_errors("Cloudflare's API"):
        response = client.post(
            f"{settings.cloudflare_api_url}/zones/{settings.cloudflare_zone_id}/purge_cache",
            headers={"Authorization": f"Bearer {settings.cloudflare_api_token.get_secret_value()}"},
            json={"files": urls},
        ).raise_for_status()
    if not _Answer.parse(response.content, "Cloudflare's answer").success:
        raise ClinvarGkmError(
            "Cloudflare refused. Check the zone id, and that the token may purge its cache."
        )
