"""The gate's checks of a staged release's files as wholes: their hashes, and their place in the registry."""

from collections.abc import Iterator

import pyarrow.compute as pc
from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.gate_report import CheckResult, verdict
from clinvar_gkm.contracts.schema import SCHEMA_FILE
from clinvar_gkm.deltas.manifest import DeltaManifest

from clinvar_gkm.building.findings_table import FINDINGS_SCHEMA
from clinvar_gkm.files import sha256_of
from clinvar_gkm.staging.folder import StagedRelease, checksum_line
from clinvar_gkm.staging.manifest import FileDigest
from clinvar_gkm.tables.parquet import batches_in

_OF_A_DELTA = (registry.DELTA, registry.DELTA_CHECKSUM, registry.DELTA_MANIFEST, registry.CHANGE_TABLE)


def check_registry(staged: StagedRelease, paths: list[str]) -> CheckResult:
    """`paths` are the files to be published, but for the two that the gate writes."""
    manifest = staged.manifest
    wanted = {
        artifact.path(manifest.release, name)
        for artifact in registry.ARTIFACTS
        if artifact.owner not in ("store", "gate")
        and (manifest.baseline_release or artifact not in _OF_A_DELTA)
        for name in artifact.names
    }
    problems = [
        f"{path} matches no entry of the registry for this release" for path in paths if path not in wanted
    ]
    problems += [f"{path} is missing" for path in sorted(wanted - set(paths))]
    return verdict("registry", f"{len(paths)} files", problems)


def check_checksums(staged: StagedRelease, files: dict[str, FileDigest]) -> CheckResult:
    return verdict(
        "checksums",
        "the .sha256 files, and the hashes and counts in the manifests",
        [*_problems(staged, files)],
    )


def _problems(staged: StagedRelease, files: dict[str, FileDigest]) -> Iterator[str]:
    day = staged.manifest.release
    for artifact, checksum in (
        (registry.FULL, registry.FULL_CHECKSUM),
        (registry.DELTA, registry.DELTA_CHECKSUM),
    ):
        name, digest = staged.path(artifact).name, files.get(artifact.path(day))
        if digest and staged.path(checksum).read_text() != checksum_line(digest.sha256, name):
            yield f"{name} does not have the hash in {staged.path(checksum).name}"
    if delta := files.get(registry.DELTA.path(day)):
        stated = DeltaManifest.read(staged.path(registry.DELTA_MANIFEST))
        if (stated.bundle.size, stated.bundle.sha256, stated.sha256) != (
            delta.size,
            delta.sha256,
            delta.sha256,
        ):
            yield "the delta does not have the size and hash in its manifest"
    if files[registry.BUNDLE_SCHEMA.path(day)].sha256 != sha256_of(SCHEMA_FILE):
        yield "bundle.schema.json is not the schema that this gate applies"
    counted: dict[str, int] = {}
    for batch in batches_in(staged.path(registry.FINDINGS), FINDINGS_SCHEMA.names[:1]):
        for item in pc.value_counts(batch[0]).to_pylist():
            counted[item["values"]] = counted.get(item["values"], 0) + item["counts"]
    if counted != staged.manifest.findings:
        yield "findings.parquet does not have the counts in release.json"
