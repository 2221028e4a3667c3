"""The artifact registry: every path that a store may hold, with its owner, source, check and retention.

A release's paths are relative to its line's folder, such as `v1/1.2`, and never move.
"""

import re
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from clinvar_gkm.bundle.sections import SECTIONS

FIRST_LINE = "v1/1.2"
FLAT_TABLES = ("variants", "submissions")
CHANGE_TABLES = ("gkm_change_log", "reclassifications", "submission_changes")


class Retention(StrEnum):
    FOREVER = "forever"
    FULL = "the newest weekly fulls, and one for each month"
    TABLE_SET = "the newest table sets"
    REPLACED = "replaced by each release"


@dataclass(frozen=True)
class Artifact:
    template: str
    owner: str
    source: str
    gate_check: str | None
    retention: Retention
    content_type: str
    names: tuple[str, ...] = ("",)

    def path(self, release: date, name: str = "") -> str:
        return self.template.format(date=release.isoformat(), stamp=release.strftime("%Y-%m%d"), name=name)

    def matches(self, path: str) -> bool:
        pattern = self.template.replace(".", r"\.").format(
            date=r"\d{4}-\d\d-\d\d", stamp=r"\d{4}-\d{4}", name=f"(?:{'|'.join(self.names)})"
        )
        return re.fullmatch(pattern, path) is not None


_GZIP, _JSON, _TEXT = "application/gzip", "application/json", "text/plain; charset=utf-8"
_PARQUET, _HTML = "application/vnd.apache.parquet", "text/html; charset=utf-8"
_FULL, _DELTA = "weekly/clinvar-gkm_{stamp}.json.gz", "deltas/clinvar-gkm-delta_{stamp}"
_FOREVER = Retention.FOREVER

# fmt: off
FULL = Artifact(_FULL, "build", "ClinVar's XML", "schema", Retention.FULL, _GZIP)
FULL_CHECKSUM = Artifact(f"{_FULL}.sha256", "staging", "the full", "checksums", Retention.FULL, _TEXT)
DELTA = Artifact(f"{_DELTA}.json.gz", "deltas", "two fulls", "replay", _FOREVER, _GZIP)
DELTA_CHECKSUM = Artifact(f"{_DELTA}.json.gz.sha256", "staging", "the delta", "checksums", _FOREVER, _TEXT)
DELTA_MANIFEST = Artifact(f"{_DELTA}.manifest.json", "deltas", "two fulls", "replay", _FOREVER, _JSON)
TABLE = Artifact("parquet/{date}/{name}.parquet", "tables", "the full", "tables", Retention.TABLE_SET,
                 _PARQUET, (*SECTIONS, *FLAT_TABLES))
CHANGE_TABLE = Artifact("changes/{date}/{name}.parquet", "tables", "two fulls", "tables", _FOREVER,
                        _PARQUET, CHANGE_TABLES)
FINDINGS = Artifact("reports/{date}/findings.parquet", "build", "ClinVar's XML", "checksums", _FOREVER,
                    _PARQUET)
BUNDLE_SCHEMA = Artifact("reports/{date}/bundle.schema.json", "contracts", "the code", "checksums", _FOREVER,
                         _JSON)
RELEASE_MANIFEST = Artifact("reports/{date}/release.json", "staging", "the run", "checksums", _FOREVER, _JSON)
GATE_REPORT = Artifact("reports/{date}/gate.json", "gate", "the staged files", "registry", _FOREVER, _JSON)
REPORT_PAGE = Artifact("reports/{date}/report.html", "gate", "the staged files", "registry", _FOREVER, _HTML)
# The store writes these itself; the index and the feed stand in a line's folder.
INDEX = Artifact("index.json", "store", "the releases", None, Retention.REPLACED, _JSON)
INDEX_PAGE = Artifact("index.html", "store", "the index", None, Retention.REPLACED, _HTML)
FEED = Artifact("feed.xml", "store", "the index", None, Retention.REPLACED, "application/atom+xml")
# These stand at the store's root, and are named by a hash.
DELIVERY_RECORD = Artifact("deliveries/{name}.json", "store", "the events sent", None, Retention.REPLACED,
                           _JSON, ("[0-9a-f]{32}",))
OWED_PURGE = Artifact("purges/{name}.json", "store", "the files removed", None, Retention.REPLACED, _JSON,
                      ("[0-9a-f]{32}",))
# fmt: on

ARTIFACTS = tuple(value for value in list(globals().values()) if isinstance(value, Artifact))


def artifact_at(path: str) -> Artifact | None:
    return next((artifact for artifact in ARTIFACTS if artifact.matches(path)), None)
