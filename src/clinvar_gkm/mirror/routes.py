"""The ways to reach a release's bundle, cheapest first. No I/O happens here."""

from dataclasses import dataclass

from clinvar_gkm.store.index import Release, StoredFile


@dataclass(frozen=True)
class Route:
    # None to start from the bundle that the folder holds.
    full: StoredFile | None
    # The releases whose deltas follow, oldest first.
    steps: list[Release]

    def files(self) -> list[StoredFile]:
        deltas = (file for entry in self.steps for file in (entry.delta_manifest, entry.delta))
        return [file for file in (self.full, *deltas) if file]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files())


def routes_to(releases: list[Release], held_content: str | None) -> list[Route]:
    """Routes to the last of `releases`. Content, not dates, says where a held bundle fits the chain."""
    routes = []
    for place in reversed(range(len(releases))):
        entry, steps = releases[place], releases[place + 1 :]
        if steps and not _follows(steps[0], entry):
            break
        if entry.content_sha256 == held_content:
            routes.append(Route(None, steps))
        if entry.full:
            routes.append(Route(entry.full, steps))
    return sorted(routes, key=lambda route: route.size)


def _follows(entry: Release, baseline: Release) -> bool:
    has_delta = entry.delta is not None and entry.delta_manifest is not None
    return has_delta and entry.baseline_content_sha256 == baseline.content_sha256
