"""What follows any change of an index: the root index, the pages, removals and the CDN's cache.

Each step works from what the store holds now, so any later run makes up for one that was cut short.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import partial

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.files import remove_abandoned_scratch
from clinvar_gkm.publishing import cloudflare, lines, pages
from clinvar_gkm.publishing.uploads import release_of
from clinvar_gkm.settings import PublishingSettings
from clinvar_gkm.store.base import Store
from clinvar_gkm.store.errors import retried
from clinvar_gkm.store.index import ROOT_INDEX, line_index_path, read_line


@dataclass
class Upkeep:
    removed: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        try:
            yield
        except ClinvarGkmError as error:
            self.unfinished.append(f"Could not {name}: {error}")


def tidy(store: Store, line: str, settings: PublishingSettings) -> Upkeep:
    upkeep = Upkeep()
    if index := store.local_path(ROOT_INDEX):
        remove_abandoned_scratch(index.parent)
    with upkeep.step("update the root index"):
        lines.update_root(store)
    with upkeep.step("update the pages and the feed"):
        pages.write_pages(store, line)
    with upkeep.step("remove old files"):
        unnamed = unnamed_files(store, line)
        cloudflare.owe_purge(store, unnamed, settings)
        for path in unnamed:
            retried(partial(store.delete, path))
            upkeep.removed.append(path)
    if settings.cloudflare_zone_id:
        with upkeep.step("purge Cloudflare's cache"):
            newest = read_line(store, line).newest
            # A new file's path may be cached as missing.
            new_files = [file.path for file in newest.files()] if newest else []
            changed = [ROOT_INDEX, line_index_path(line), *pages.page_paths(line), *new_files]
            cloudflare.purge(store, changed, settings)
    return upkeep


def unnamed_files(store: Store, line: str) -> list[str]:
    """Release files that the index does not name and never will. Files of other kinds are not ours."""
    index = read_line(store, line)
    named = index.paths()
    # A later release's files may be a running publisher's. Nothing up to this date can be committed now.
    settled = date.max if index.status == "frozen" else index.newest.release if index.newest else date.min
    paths = retried(lambda: [file.path for file in store.list(line) if file.path not in named])
    return [path for path in paths if (day := release_of(path.removeprefix(f"{line}/"))) and day <= settled]
