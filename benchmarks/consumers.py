"""What a laboratory runs, on a folder store with two weeks or more: python -m benchmarks.consumers STORE

Commands are timed as whole processes, on a freshly synced folder with warm files. The ids that
are asked for are drawn from the store itself, and every answer is checked.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

from benchmarks.measuring import PRODUCT, run, show, show_heading

import clinvar_gkm
from clinvar_gkm.mirror.source import open_source
from clinvar_gkm.store.index import Release

_ENTRIES = 100_000
_REPEATS = 3
# The genes that are nearest to these numbers of variations are asked for.
_GENE_SIZES = {"usual": 1000, "large": 15_000}
_COORDINATES = "concat_ws('-', grch38_chrom, grch38_pos, grch38_ref, grch38_alt)"
# For each kind of id, a query with one for each variation.
_IDS = {
    "Variation ID": "SELECT variation_id::VARCHAR FROM variants",
    "RCV": "SELECT rcv_classifications[1].rcv FROM variants",
    "SCV": "SELECT scv FROM submissions",
    "rsID": "SELECT rsids[1] FROM variants",
    "VRS id": "SELECT vrs_id FROM variants",
    "SPDI": "SELECT spdi FROM variants",
    "HGVS": "SELECT hgvs[1] FROM variation WHERE regexp_full_match(hgvs[1], '\\S+:[cg]\\.\\S+')",
    "coordinates": f"SELECT {_COORDINATES} FROM variants WHERE regexp_full_match(grch38_alt, '[ACGT]+')",
}
_GENES = "SELECT gene, count(*) AS size FROM (SELECT unnest(genes) AS gene FROM variants) GROUP BY 1"
_QUERY = "SELECT germline_classification, germline_stars, count(*) FROM variants GROUP BY ALL"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("--work", type=Path, help="for the synced copies; by default the system's scratch")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.work) as work:
        os.environ["CLINVAR_GKM_CACHE"] = f"{work}/cache"
        bench = Bench(options.store, Path(work))
        for part in options.parts:
            PARTS[part](bench)


class Bench:
    def __init__(self, store: Path, work: Path) -> None:
        self.store, self.work, self.folder = store, work, work / "clinvar"
        self.releases: list[Release] = open_source(store).releases
        if len(self.releases) < 2:
            sys.exit(f"{store} needs two releases.")
        show_heading("Consumers")
        self.command("first sync", "sync", store, self.folder)
        [count] = self.column("SELECT count(*) FROM variants")
        self.genes = clinvar_gkm.sql(f"{_GENES} ORDER BY 2, 1", self.folder).to_pylist()
        print(f"{count:,} variations", flush=True)

    def column(self, query: str) -> list[str]:
        return clinvar_gkm.sql(query, self.folder).column(0).to_pylist()

    def ids(self, kind: str, count: int) -> list[str]:
        rows = f"FROM ({_IDS[kind]}) AS ids(text) WHERE text IS NOT NULL"
        # Synthetic clones share their rsIDs and transcripts' HGVS, so the rarest come first.
        return self.column(f"SELECT text {rows} GROUP BY 1 ORDER BY count(*), hash(text) LIMIT {count}")

    def command(self, name: str, *arguments: object, remark: Callable[[], str] = str) -> None:
        show(name, run(*PRODUCT, *arguments, watching=self.work), remark())

    def question(self, name: str, *arguments: object, remark: Callable[[], str] = str) -> None:
        self.command(name, *arguments, "--from", self.folder, remark=remark)

    def chosen_genes(self) -> list[tuple[str, str, str]]:
        """Synthetic releases have few symbols, so their largest can be far larger than any in ClinVar."""
        chosen = {
            name: min(self.genes, key=lambda gene: abs(gene["size"] - size))
            for name, size in _GENE_SIZES.items()
        }
        return [(name, each["gene"], f"{each['size']:,} variations") for name, each in chosen.items()]


def _show(bench: Bench) -> None:
    """The slowest of several ids. The command fails if one is not found."""
    for kind in _IDS:
        asked = [(*PRODUCT, "show", text, "--from", bench.folder) for text in bench.ids(kind, _REPEATS)]
        runs = (run(*each, watching=bench.work / "cache") for each in asked)
        slowest = max(runs, key=lambda figures: figures.seconds)
        show(f"show {kind}", slowest, f"target 1 s; slowest of {len(asked)}")
    for name, gene, size in bench.chosen_genes():
        bench.question(f"show a {name} gene", "show", gene, remark=partial(str, size))


def _watch(bench: Bench) -> None:
    listed, digest = bench.work / "list.txt", bench.work / "digest.json"

    def checked() -> str:
        found = json.loads(digest.read_bytes())
        if found["entries_matched"] != found["entries"]:
            sys.exit(f"watch missed entries that the release has, such as {found['unmatched'][0]}")
        return f"target 5 s; {found['entries']:,} entries, {len(found['changes']):,} changes"

    lists = {kind: bench.ids(kind, _ENTRIES) for kind in _IDS}
    in_turn = chain.from_iterable(zip_longest(*lists.values()))
    lists["every kind"] = list(islice(filter(None, in_turn), _ENTRIES))
    for kind in ("Variation ID", "SPDI", "HGVS", "coordinates", "every kind"):
        listed.write_text("\n".join(lists[kind]), encoding="utf-8")
        bench.question(f"watch {kind}", "watch", listed, "--assembly", "GRCh38", "-o", digest, remark=checked)


def _extract(bench: Bench) -> None:
    for name, gene, size in bench.chosen_genes():
        arguments = "extract", "--gene", gene, "-o", bench.work / "gene.json.gz"
        bench.question(f"extract a {name} gene", *arguments, remark=partial(str, f"target 10 s; {size}"))


def _week(bench: Bench) -> None:
    (*_, baseline, newest), folder = bench.releases, bench.work / "bundle"
    assert newest.delta and newest.delta_manifest and newest.full
    clinvar_gkm.sync(bench.store, folder, release=baseline.release, bundle_only=True)
    # In this store the full is out of reach, so the sync succeeds only if the delta is enough.
    only_delta = bench.work / "only-delta"
    for path in (
        "index.json",
        f"{open_source(bench.store).line}/index.json",
        newest.delta.path,
        newest.delta_manifest.path,
    ):
        (only_delta / path).parent.mkdir(parents=True, exist_ok=True)
        (only_delta / path).symlink_to(bench.store.absolute() / path)
    size = newest.delta.size + newest.delta_manifest.size
    remark = f"target 1,000 MB; {size / 1e6:,.1f} MB fetched, for a full of {newest.full.size / 1e6:,.0f} MB"
    bench.command("a week's sync, bundle", "sync", only_delta, folder, "--bundle-only", remark=lambda: remark)
    bench.command("sync with nothing new", "sync", bench.store, bench.folder)


def _others(bench: Bench) -> None:
    [changed] = bench.column("SELECT min(variation_id) FROM reclassifications WHERE change = 'reclassified'")
    bench.question("history, first", "history", changed, remark=lambda: "checks the earlier full's hash")
    bench.question("history, again", "history", changed)
    bench.question("sql, a count by class", "sql", _QUERY)
    listed = bench.ids("Variation ID", 1000)
    calls = {
        "show": lambda: clinvar_gkm.show(changed, bench.folder),
        "history": lambda: clinvar_gkm.history(changed, bench.folder),
        "watch of 1,000": lambda: clinvar_gkm.watch(listed, bench.folder),
        "sql": lambda: clinvar_gkm.sql(_QUERY, bench.folder),
    }
    for name, call in calls.items():
        call()
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        print(
            f"{'API ' + name:<28}{time.perf_counter() - wall:>9.2f}{time.process_time() - cpu:>9.2f}",
            flush=True,
        )


PARTS = {"show": _show, "watch": _watch, "extract": _extract, "week": _week, "others": _others}

if __name__ == "__main__":
    main()
