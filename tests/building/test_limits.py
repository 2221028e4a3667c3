"""Past each limit the command refuses, in less memory and processor time than reading on would take."""

import gzip
import resource

import pytest

from clinvar_gkm.bundle.writer import bundle_writer
from fixtures.built import variation, xml_of

MB = 1 << 20
XML = xml_of(variation()).encode()
START, END = XML.index(b"<VariationArchive "), XML.rindex(b"</ClinVar")
HEAD, RECORD = XML[:START], XML[START:END]
OPEN, CLOSE = XML.split(b"Homo sapiens")
BUNDLE = b'{\n  "schema_version": "1.2.0",\n  "gene": {\n'
LAUGHS = b"".join(b'<!ENTITY e%d "%b">' % (n + 1, b"&e%d;" % n * 10) for n in range(12))


def zipped(*parts):
    """A part with a number is repeated to that many megabytes, without ever being held whole."""
    return b"".join(
        gzip.compress(part[0] * (MB // len(part[0]))) * part[1]
        if isinstance(part, tuple)
        else gzip.compress(part)
        for part in parts
    )


def with_padding(parts):
    padding = zipped((b" ", 1))
    return b"".join(gzip.compress(part) + padding * 2 for part in parts)


def numbered(number):
    return RECORD.replace(b"CV000000001", b"CV%09d" % number).replace(b'nID="1"', b'nID="%d"' % number)


XML_FILES = {
    "record size": (lambda: zipped(OPEN, (b"<a/>", 2000), CLOSE), "limit of 64 MB"),
    "closing tags in an endless comment": (
        lambda: zipped(OPEN, b"<!--", (b"</VariationArchive>", 600)),
        "limit of 64 MB",
    ),
    "text size": (lambda: zipped(OPEN, (b"x", 11), CLOSE), "limit of 10 MB"),
    "nesting": (lambda: zipped(OPEN, (b"<a>", 30), CLOSE), "depth limit of 256"),
    "before the records": (lambda: zipped(HEAD, (b"<!--", 2000)), "first megabyte"),
    "after the records": (lambda: zipped(HEAD, RECORD, (b"<a/>", 60)), "limit of 1 MB"),
    "decompressed size": (
        lambda: with_padding([HEAD + RECORD, *map(numbered, range(2, 500))]),
        "decompressed size",
    ),
    "one record without end": (lambda: zipped(HEAD, (RECORD + b" " * 20_000, 2000)), "occurs more than once"),
    "entities that multiply": (
        lambda: b'<!DOCTYPE r [<!ENTITY e0 "ha">%b]><r a="&e12;">%b</r>' % (LAUGHS, RECORD),
        "entity",
    ),
}


def framed_padding(path):
    with bundle_writer(path) as writer:
        for number in range(200):
            writer.add_lines("gene", [b'    "%04d": {"a":"%b"}' % (number, b"x" * MB)])
    return path.read_bytes()


def padded_lines(_path):
    padding = zipped((b" ", 2))
    lines = (
        gzip.compress(b'    "%04d": {' % number) + padding + gzip.compress(b"},\n") for number in range(800)
    )
    return gzip.compress(BUNDLE) + b"".join(lines)


BUNDLES = {
    "record size": (lambda _: zipped(BUNDLE, b'    "a": {"b":"', (b"x", 2000)), "limit of 64 MB"),
    "nesting": (lambda _: BUNDLE + b'    "a": {"b":%b%b}\n' % (b"[" * 300, b"]" * 300), "depth limit of 254"),
    "endless nesting": (
        lambda _: zipped(BUNDLE, b'    "a": {"b":', (b"[", 2), (b"]", 2), b"}\n"),
        "depth limit",
    ),
    "decompressed size": (padded_lines, "decompressed size"),
    "decompressed size, framed": (framed_padding, "decompressed size"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (768 * MB, 768 * MB))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.fixture
def refused(cli, tmp_path):
    def run(content, *arguments):
        (tmp_path / "in.gz").write_bytes(content)
        # A thread's stack counts as data, and these libraries start one for each core.
        env = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        result = cli(
            *arguments, "-o", "out", "--workers", 1, fails=True, cwd=tmp_path, preexec_fn=cap, env=env
        )
        assert [path.name for path in tmp_path.iterdir()] == ["in.gz"]
        assert "in.gz" in result.stderr
        return result.stderr

    return run


@pytest.mark.parametrize("limit", XML_FILES)
def test_xml_past_a_limit_is_refused_quickly(refused, limit):
    make, message = XML_FILES[limit]
    assert message in refused(make(), "build", "in.gz")


@pytest.mark.parametrize("limit", BUNDLES)
def test_bundle_past_a_limit_is_refused_quickly(refused, tmp_path, limit):
    make, message = BUNDLES[limit]
    assert message in refused(make(tmp_path / "in.gz"), "diff", "in.gz", "in.gz")
