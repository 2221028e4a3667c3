"""Loading the bundle with GA4GH's own GKM Toolkit: all of a small one, and shards of a large one.

docs/decisions/toolkit-shards.md says why a large one is not loaded whole.
"""

import io
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from clinvar_gkm.contracts.gate_report import CheckResult, verdict
from clinvar_gkm.contracts.schema import SCHEMA_FILE

from clinvar_gkm.bundle.blocks import Block
from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.bundle.records import Record, encode, keys_of, pointer
from clinvar_gkm.compressed import open_compressed
from clinvar_gkm.progress import progress
from clinvar_gkm.workers import Workers

WHOLE_FILE_LIMIT = 5000
# Records that shards are cut around, beyond the examples. Each brings along all that it points to.
ROOT_BUDGET = 200
_ROOTS_PER_SHARD = 50
_MOST_CITED = 3
_LONGEST_MESSAGE = 400


class _Shard(NamedTuple):
    bundle: Path
    roots: list[str]


def check_toolkit(
    full: Bundle, delta: Bundle | None, examples: Iterable[str], workers: Workers, exhaustive: bool
) -> CheckResult:
    total = sum(full.counts().values())
    if total < WHOLE_FILE_LIMIT:
        with open_compressed(full.path) as (file, _), progress("Loading it with the GKM Toolkit", 1):
            return verdict("toolkit", f"the whole file: {total:,} records", _load(file.read()))
    if exhaustive:
        roots: Iterator[str] = (each for blocks in full.sections.values() for each in _pointers_to(blocks))
    else:
        changed = _spread(delta) if delta else iter(())
        roots = iter(
            dict.fromkeys(chain(sorted(set(examples)), islice(chain(changed, _spread(full)), ROOT_BUDGET)))
        )
    shards = (_Shard(full.path, batch) for batch in iter(lambda: list(islice(roots, _ROOTS_PER_SHARD)), []))
    covered: set[str] = set()
    problems, count = [], 0
    with progress(
        "Loading shards with the GKM Toolkit", total // _ROOTS_PER_SHARD if exhaustive else 8
    ) as advance:
        for loaded, found in workers.map(_load_shard, shards):
            covered.update(() if exhaustive else loaded)
            problems += found
            count += 1
            advance(1)
    share = f"all {total:,}" if exhaustive else f"{len(covered):,} of {total:,}"
    return verdict(
        "toolkit", f"{count} shards with {share} records, and every type and extension that occurs", problems
    )


def _pointers_to(blocks: Iterable[Block]) -> Iterator[str]:
    return (pointer(block.section, key.decode()) for block in blocks for key in keys_of(block.lines()))


def _spread(bundle: Bundle) -> Iterator[str]:
    """Pointers to a bundle's records, taking from each section in turn, and from all over it."""

    def scattered(blocks: list[Block]) -> Iterator[str]:
        chosen = blocks[:: max(len(blocks) // 16, 1)]
        return filter(
            None,
            chain.from_iterable(
                zip_longest(*(islice(_pointers_to([block]), ROOT_BUDGET) for block in chosen))
            ),
        )

    return filter(None, chain.from_iterable(zip_longest(*map(scattered, bundle.sections.values()))))


@lru_cache(maxsize=1)
def _opened(path: Path, _written_at: int) -> Bundle:
    return Bundle.framed(path)


def _load_shard(shard: _Shard) -> tuple[list[str], list[str]]:
    bundle = _opened(shard.bundle, shard.bundle.stat().st_mtime_ns)
    sections = bundle.closure(shard.roots, _cite_few)
    loaded = [pointer(section, key) for section, records in sections.items() for key in records]
    return loaded, _load(encode({"schema_version": bundle.schema_version, **sections}))


def _cite_few(record: Record) -> None:
    """The toolkit copies each cited statement into all that cite it: a thousand of them take many minutes."""
    if "hasEvidenceItems" in record:
        del record["hasEvidenceItems"][_MOST_CITED:]


def _load(document: bytes) -> list[str]:
    from ga4gh.gkm.bundles import BundleError, load_bundle

    try:
        load_bundle(io.BytesIO(document), schema=SCHEMA_FILE)
    except BundleError as error:
        return [str(error)[:_LONGEST_MESSAGE]]
    return []
