"""The Atom feed and the HTML pages, which say what the indexes say."""

from collections.abc import Callable
from uuid import NAMESPACE_URL, uuid5

from jinja2 import Environment, PackageLoader, StrictUndefined

from clinvar_gkm.contracts import registry
from clinvar_gkm.store.base import Headers, Store
from clinvar_gkm.store.index import LineIndex, read_line, read_root
from clinvar_gkm.store.writes import update

FEED_ENTRIES = 52

_templates = Environment(
    loader=PackageLoader(__package__, ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def page_paths(line: str) -> list[str]:
    """With the folders' own addresses, at which a web server may also offer the pages."""
    page = registry.INDEX_PAGE.template
    return ["", page, f"{line}/", f"{line}/{page}", f"{line}/{registry.FEED.template}"]


def write_pages(store: Store, line: str) -> None:
    def write(folder: str, artifact: registry.Artifact, render: Callable[[], str]) -> None:
        # The index is read after the page's version is, so a slow writer cannot put an older page back.
        update(store, folder + artifact.template, lambda _: render().encode(), Headers(artifact.content_type))

    up = "../" * len(line.split("/"))
    write(f"{line}/", registry.FEED, lambda: _feed(read_line(store, line), up))
    write(f"{line}/", registry.INDEX_PAGE, lambda: _page(store, line, up))
    write("", registry.INDEX_PAGE, lambda: _page(store, None, ""))


def _page(store: Store, line: str | None, up: str) -> str:
    root = read_root(store) if line is None else None
    earlier = [entry for entry in root.versions.values() if entry.line != root.current] if root else []
    return _templates.get_template("index.html.j2").render(
        index=read_line(store, line), earlier=earlier, up=up
    )


def _feed(index: LineIndex, up: str) -> str:
    return _templates.get_template("feed.xml.j2").render(
        index=index,
        id=uuid5(NAMESPACE_URL, f"{index.base_url or 'clinvar-gkm:'}/{index.line}"),
        releases=index.releases[::-1][:FEED_ENTRIES],
        up=f"{index.base_url}/" if index.base_url else up,
    )
