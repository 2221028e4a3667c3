"""Replaying deltas. Consumers and the gate both use this code, so what the gate proves holds for them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import zip_longest
from operator import itemgetter
from pathlib import Path

from clinvar_gkm.deltas.manifest import MANIFEST_NAME, DeltaManifest

from clinvar_gkm.bundle.blocks import Block
from clinvar_gkm.bundle.reader import Bundle, open_bundle
from clinvar_gkm.bundle.records import keys_of, line_start
from clinvar_gkm.bundle.writer import BundleWriter, bundle_writer
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import atomic_output, check_output, sha256_of
from clinvar_gkm.progress import progress

# A key, and its new line or None to delete it.
_Edit = tuple[bytes, bytes | None]
_LINES_PER_BATCH = 4096
_SLACK_BYTES = 1 << 20


class WrongResult(ClinvarGkmError):
    """A replay did not give the content that its manifest names."""


def apply_deltas(base: Path, deltas: Sequence[Path], output: Path) -> DeltaManifest:
    """Replay deltas, oldest first, and return the last one's manifest.

    Each is a folder that `diff` wrote, or a manifest beside its delta. `output` appears only if its
    content hash is the one that the manifest names, and may be `base` itself.
    """
    paths = [delta / MANIFEST_NAME if delta.is_dir() else delta for delta in deltas]
    manifests = {path: DeltaManifest.read(path) for path in paths}
    check_output(output, [*paths, *(path.with_name(each.bundle.name) for path, each in manifests.items())])
    with atomic_output(output) as partial, open_bundle(base, output.parent) as bundle:
        held = content_hash(bundle, "Checking the base")
        for path in paths:
            manifest = manifests[path]
            _check_fits(manifest, path, held, base if path is paths[0] else "the delta before it")
            with open_bundle(path.with_name(manifest.bundle.name), output.parent) as delta:
                replay(bundle, delta, manifest, partial.with_name("next"))
            bundle = Bundle.framed(partial.with_name("next").replace(partial))
            held = manifest.content_sha256
        if (found := content_hash(bundle, "Checking the result")) != held:
            raise WrongResult(
                f"Replaying {paths[-1]} gave content {found}, and its manifest promises {held}."
            )
    return manifest


def content_hash(bundle: Bundle, label: str) -> str:
    with progress(label, bundle.text_size()) as advance:
        return bundle.content_sha256(advance)


def _check_fits(manifest: DeltaManifest, path: Path, held: str, base: object) -> None:
    if manifest.baseline_content_sha256 != held:
        release = f"release {manifest.baseline_release}, " if manifest.baseline_release else ""
        hint = (
            "It has been applied already." if manifest.content_sha256 == held else "Give deltas oldest first."
        )
        raise ClinvarGkmError(
            f"{path} is for another baseline ({release}content {manifest.baseline_content_sha256[:12]}) "
            f"than {base} (content {held[:12]}). {hint}"
        )
    delta = path.with_name(manifest.bundle.name)
    if sha256_of(delta) != manifest.bundle.sha256:
        raise ClinvarGkmError(f"{delta} does not have the checksum that {path.name} states. Fetch it again.")


def replay(base: Bundle, delta: Bundle, manifest: DeltaManifest, output: Path) -> None:
    """Remove the manifest's deleted keys, then insert or replace the delta's records. Checks no hash."""
    # A crafted delta can compress far better than its records do in the result, and fill the disk.
    limit = 2 * (base.path.stat().st_size + delta.path.stat().st_size) + _SLACK_BYTES
    with (
        bundle_writer(output, delta.schema_version, limit) as writer,
        progress("Applying", base.text_size()) as advance,
    ):
        for section, blocks in base.sections.items():
            deleted = manifest.sections[section].deleted if section in manifest.sections else []
            edits = _edits(delta.sections[section], deleted)
            for size in _replay_section(writer, section, blocks, edits):
                advance(size)


def _edits(blocks: list[Block], deleted: list[str]) -> Iterator[_Edit]:
    deletions = ((key.encode(), None) for key in sorted(deleted))
    writes = (edit for lines in map(Block.lines, blocks) for edit in zip(keys_of(lines), lines, strict=True))
    return merge(deletions, writes, key=itemgetter(0))


def _replay_section(
    writer: BundleWriter, section: str, blocks: list[Block], edits: Iterator[_Edit]
) -> Iterator[int]:
    edit = next(edits, None)
    # b"\xff" is in no UTF-8 key, so the last block takes every edit that is left.
    limits = [block.first_key for block in blocks[1:]] + [b"\xff"]
    for block, limit in zip_longest(blocks, limits):
        if block and (edit is None or edit[0] >= limit):
            writer.add_block(block)
        else:
            old, position = block.lines() if block else [], 0
            merged: list[bytes] = []
            while edit and edit[0] < limit:
                start = line_start(edit[0])
                place = bisect_left(old, start, position)
                merged += old[position:place]
                position = place + (place < len(old) and old[place].startswith(start))
                if edit[1]:
                    merged.append(edit[1])
                if len(merged) >= _LINES_PER_BATCH:
                    writer.add_lines(section, merged)
                    merged = []
                edit = next(edits, None)
            writer.add_lines(section, merged + old[position:])
        yield block.text_size if block else 0
