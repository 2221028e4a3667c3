"""XML as people save it gives the clean file's result. Anything else gets a message, and leaves no output."""

import bz2
import gzip
import lzma
import os
import re
from datetime import date
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from clinvar_gkm.building import xml_file
from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.sample.model import Scv
from fixtures.built import rcv_xml, release_of, variation, xml_of

XML = xml_of(variation(Scv(1, classification_xml="<Comment>Café\nau lait</Comment>")), variation(number=2))
RECORDS = XML[XML.index("<VariationArchive ") : XML.rindex("</ClinVar")]
XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
CLOSING = "</VariationArchive>"
IN_NAMESPACE = f'<my xmlns="urn:mine">{RECORDS}</my>'

SAVED = {
    "gzip": gzip.compress(XML.encode()),
    "gzip in two members": gzip.compress(XML[:999].encode()) + gzip.compress(XML[999:].encode()),
    "bzip2": bz2.compress(XML.encode()),
    "byte order mark and CRLF": "\ufeff" + XML.replace("\n", "\r\n"),
    "blank lines first and last": f"\n\n{XML}\n\n",
    "Latin-1, declared": XML.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "old Mac line ends": XML.replace("\n", "\r"),
    "Windows-1252, declared": XML.replace("UTF-8", "windows-1252").encode("cp1252"),
    "ASCII with character references": XML.replace("UTF-8", "US-ASCII").encode("ascii", "xmlcharrefreplace"),
    "byte order mark over an outdated declaration": "\ufeff" + XML.replace("UTF-8", "ISO-8859-1"),
    "xz": lzma.compress(XML.encode()),
    "all text as CDATA": re.sub(r">([^<>\s][^<>]*)</", r"><![CDATA[\1]]></", XML),
    "a comment after every tag": re.sub(r"(<\w[^>]*>)", r"\1<!-- a note -->", XML),
    "comments and CDATA within a text": XML.replace(
        "au lait", "<![CDATA[au]]><!----> <!----><![CDATA[lait]]>"
    ),
    "processing instructions": XML.replace("<Species>", "<?editor fold?><Species>"),
    "text on lines of its own": re.sub(r">([^<>\s][^<>]*)</", r">\n\t\1\n</", XML),
    "canonical XML": ElementTree.canonicalize(XML),
    "one line": re.sub(r">\s+<", "><", XML),
    "single quotes": XML.replace('"', "'"),
    "spaces in tags": re.sub(r"(</\w+)>", r"\1\n>", XML),
    "xsi on leaves": XML.replace("<Name>", f"<Name {XSI}>").replace("<Species>", '<Species xsi:nil="false">'),
    "efetch reply": f'<?xml version="1.0"?>\n<ClinVarResult-Set>{RECORDS}</ClinVarResult-Set>',
    "own root": f"<my><records>{RECORDS}</records></my>",
    "bare records": RECORDS,
    "rewritten by ElementTree": ElementTree.tostring(ElementTree.fromstring(XML)),
    "default namespace on the root": IN_NAMESPACE,
    "doctype": f'<!DOCTYPE my SYSTEM "absent.dtd">\n<my>{RECORDS}</my>',
    "records commented out": f"<my><!--{RECORDS}-->{RECORDS}<!--{RECORDS}--></my>",
    "closing tag as text": XML.replace("<Species>", f"<Species><![CDATA[{CLOSING}]]><!-- {CLOSING} -->"),
}


@pytest.fixture(scope="module")
def clean(build):
    return build(XML)


@pytest.mark.parametrize("form", SAVED)
def test_file_as_people_save_it_gives_the_same_bundle(build, clean, form):
    built = build(SAVED[form], checked=False)
    assert (built.bytes, built.findings) == (clean.bytes, [])


def test_date_inside_names_the_release(build, clean):
    assert (clean.result.release, build(RECORDS).result.release) == (date(2026, 1, 4), None)


def test_real_records_saved_another_way_give_the_same_bundle(build, real_records, real_bundle):
    root = etree.fromstring(release_of(real_records.values()), etree.XMLParser(remove_blank_text=True))
    for element in list(root.iter("Comment", "ElementValue", "Expression")):
        element.text = etree.CDATA(element.text or "")
        element.addnext(etree.Comment("seen"))
    saved = etree.tostring(root, encoding="utf-8").replace(b"\n", b"\r\n")
    built = build(saved, checked=False)
    assert (built.bytes, built.findings) == (real_bundle.bytes, real_bundle.findings)


def test_rcv_xml_is_not_read_in_its_comments_or_cdata(build):
    plain, decoy = rcv_xml({1: [1], 2: [2]}), '<ClinVarAccession Acc="SCV000000009"/>'
    saved = plain.replace("<ClinVarAssertion>", f"<!--{decoy}--><ClinVarAssertion><![CDATA[{decoy}<!--]]>")
    built = build(XML, rcv=saved.replace('"', "'").replace(" Acc", "\r\n Acc"))
    assert (built.bytes, built.findings) == (build(XML, rcv=plain).bytes, [])


def test_pipe_is_refused_because_it_cannot_be_read_twice(refusal, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "is a pipe" in refusal(tmp_path / "pipe")


BROKEN = {
    "empty": ("", "is empty"),
    "header alone": (XML[: XML.index("<VariationArchive ")], "holds no VariationArchive"),
    "web page": ("<html><body>404 Not Found</body></html>", "404 Not Found"),
    "cut in a record": (XML[:-300], "truncated"),
    "cut between records": (XML[: XML.rindex("<VariationArchive ")], "truncated"),
    "cut gzip": (gzip.compress(XML.encode())[:-20], "truncated"),
    "wrong gzip checksum": (gzip.compress(XML.encode())[:-8] + bytes(8), "damaged"),
    "wrong encoding": (XML.encode("cp1252"), "encoding"),
    "UTF-16": (XML.encode("utf-16"), "UTF-16"),
    "UTF-16 with no mark": (XML.encode("utf-16-be"), "UTF-16"),
    "UTF-8 that claims to be UTF-16": (XML.replace("UTF-8", "utf-16"), "declares an encoding"),
    "unknown encoding": (XML.replace("UTF-8", "ANSI"), "encoding"),
    "zip archive": (b"PK\x03\x04" + gzip.compress(XML.encode()), "zip archive"),
    "damaged zstd": (b"\x28\xb5\x2f\xfdabcdefgh", "damaged"),
    "damaged bzip2": (bz2.compress(XML.encode())[:40] + bytes(999), "damaged"),
    "one record in a namespace": (XML.replace("Archive ", 'Archive xmlns="urn:a" ', 1), "namespace"),
    "records with a prefix": (ElementTree.tostring(ElementTree.fromstring(IN_NAMESPACE)), "namespace"),
    "two documents": (XML + XML, "malformed XML"),
    "text after the root": (XML + "more", "outside its records"),
    "RCV XML": (rcv_xml({1: [1]}), "is RCV XML"),
    "old schema": (XML.replace("ClinVar_VCV_2.6", "variation_archive_1.16"), "before 2024"),
    "old records": (RECORDS.replace("ClassifiedRecord", "InterpretedRecord"), "before 2024"),
}


@pytest.mark.parametrize("form", BROKEN)
def test_bad_file_is_refused_by_name_and_cause(refusal, form):
    content, cause = BROKEN[form]
    message = refusal(content)
    assert "in.xml" in message and cause in message


def test_real_old_format_and_real_rcv_xml_are_refused(shared, refusal):
    assert "before 2024" in refusal(shared / "data" / "vcv-old-format" / "OriginalTestDataSet.xml.gz")
    assert "is RCV XML" in refusal(shared / "data" / "rcv" / "sample.xml.gz")


def test_rcv_option_refuses_vcv_xml_and_a_short_file(refusal):
    assert "is VCV XML" in refusal(XML, rcv=XML)
    assert "no ClinVarAccession of an SCV" in refusal(XML, rcv=rcv_xml({1: []}))
    assert "truncated" in refusal(XML, rcv=rcv_xml({1: [1], 2: [2]})[:-40])


def test_command_names_the_line_and_keeps_the_earlier_bundle(cli, tmp_path):
    at = XML.rindex("</Species>")
    (tmp_path / "in.xml").write_text(f"{XML[:at]}&{XML[at:]}", encoding="utf-8")
    (tmp_path / "out.json.gz").write_text("earlier")
    result = cli("build", "in.xml", "-o", "out.json.gz", fails=True, cwd=tmp_path)
    assert f"in.xml, line {len(XML[:at].splitlines())}: malformed XML" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.xml", "out.json.gz"]
    assert (tmp_path / "out.json.gz").read_text() == "earlier"


def test_no_entity_is_loaded_or_expanded(refusal, build, clean, tmp_path):
    (tmp_path / "private.txt").write_text("<private")
    private = (tmp_path / "private.txt").as_uri()
    used = RECORDS.replace("Café", "&e;")
    for entity in (f'SYSTEM "{private}"', '"expanded"'):
        message = refusal(f"<!DOCTYPE my [<!ENTITY e {entity}>]><my>{used}</my>")
        assert "Entity 'e' not defined" in message
    # The file is not well-formed, so loading it would fail the build.
    assert (
        build(f'<!DOCTYPE my SYSTEM "{private}" [<!ENTITY e SYSTEM "{private}">]><my>&e;{RECORDS}</my>').bytes
        == clean.bytes
    )


@pytest.mark.parametrize(
    "doctype",
    ['SYSTEM "{}"', '[<!ENTITY % e SYSTEM "{}"> %e;]', '[<!ENTITY e SYSTEM "{}">]'],
    ids=["DTD", "parameter entity", "entity"],
)
def test_no_file_that_the_xml_names_is_opened(cli, clean, tmp_path, doctype):
    os.mkfifo(tmp_path / "pipe")  # opening it would never return
    uri = (tmp_path / "pipe").as_uri()
    include = f'<include xmlns="http://www.w3.org/2001/XInclude" href="{uri}" parse="text"/>'
    used = "&e;" * ("% e" not in doctype)
    records = RECORDS.replace("</Species>", f"{include}</Species>")
    xml = f"<!DOCTYPE my {doctype.format(uri)}><my>{used}{include}{records}</my>"
    (tmp_path / "in.xml").write_text(xml, encoding="utf-8")
    cli("build", "in.xml", "-o", "out.json.gz", cwd=tmp_path, timeout=120)
    assert (tmp_path / "out.json.gz").read_bytes() == clean.bytes


def test_record_as_large_as_clinvars_largest_is_built(build):
    assert len(build(XML.replace("Café", "x" * 3_000_000), checked=False).scv()["description"]) > 3_000_000


_DECOYS = st.lists(
    st.sampled_from([CLOSING, "<VariationArchive ", "!", "<!", "<![CDATA[", "]", ">", "<", "\n", "é", "- "]),
    max_size=5,
).map("".join)
_COMMENTS = _DECOYS.map("<!--{} ]]>-->".format)
_INSIDE = st.lists(
    _COMMENTS
    | _DECOYS.map("<![CDATA[{} <!-- ]]>".format)
    | st.sampled_from(["<VariationArchives></VariationArchives>", "a!", "--&gt;"]),
    max_size=4,
).map("".join)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(_INSIDE, _COMMENTS | st.just("\n")), min_size=1, max_size=5),
    st.integers(1, 200),
    st.data(),
)
def test_splitter_finds_a_parsers_records_and_refuses_every_truncation(tmp_path, parts, chunk_bytes, data):
    body = "".join(
        f'<VariationArchive n="{n}">{inside}{CLOSING}{after}' for n, (inside, after) in enumerate(parts)
    )
    content = f"<root>{parts[0][1]}{body}</root>".encode()

    def split(content):
        (tmp_path / "in.xml").write_bytes(content)
        chunks = list(xml_file.XmlFile(tmp_path / "in.xml", xml_file.VCV).chunks())
        return [each for chunk in chunks for _, xml in chunk.records() for each in chunk.parse(xml)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xml_file, "CHUNK_BYTES", chunk_bytes)
        expected = etree.fromstring(content).findall("VariationArchive")
        assert [each.get("n") for each in split(content)] == [each.get("n") for each in expected]
        with pytest.raises((ClinvarGkmError, etree.XMLSyntaxError)):
            split(content[: data.draw(st.integers(0, len(content) - 1))])


@settings(max_examples=40)
@given(st.integers(0, len(XML)), st.integers(0, 40), st.binary(max_size=3))
def test_damaged_bytes_give_a_bundle_or_a_message_and_never_a_crash(build, at, removed, added):
    content = XML.encode()
    try:
        assert build(content[:at] + added + content[at + removed :])["variation"]
    except ClinvarGkmError as error:
        assert "in.xml" in str(error)
