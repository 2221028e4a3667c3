"""The tables and the delta of two real releases, against an independent reading of the XML."""

import gzip
import re
from xml.etree import ElementTree

import pytest
from clinvar_gkm.contracts import registry
from clinvar_gkm.contracts.gate_report import GateReport

from fixtures.awkward_weeks import picked, table_of

KINDS = {
    "GermlineClassification": ("germline", "germline"),
    "OncogenicityClassification": ("oncogenicity", "oncogenicity"),
    "SomaticClinicalImpact": ("somaticClinicalImpact", "clinical_impact"),
}
STARS = {"practice": 4, "expert panel": 3, "multiple submitters": 2, "^criteria provided": 1, "": 0}


def stars(element):
    return next(n for words, n in STARS.items() if re.search(words, element.findtext("ReviewStatus")))


def verdicts(archive):
    """By RCV (None for the variation) and kind: the terms, and the stars."""
    holders = [(None, archive.find("*/Classifications"))]
    holders += [
        (rcv.get("Accession"), rcv.find("RCVClassifications")) for rcv in archive.iter("RCVAccession")
    ]
    return {
        (rcv, KINDS[each.tag][0]): (
            {term for text in each.findall("Description") for term in re.split(r"/|; ", text.text.lower())},
            stars(each),
        )
        for rcv, holder in holders
        for each in holder
        # An included record repeats its placeholder for every kind.
        if each.tag in KINDS and (archive.get("RecordType") == "classified" or each is holder[0])
    }


def scvs(week):
    return {
        scv.find("ClinVarAccession").get("Accession"): (number, scv)
        for number, archive in week.items()
        for scv in archive.iter("ClinicalAssertion")
    }


def version(scv):
    return int(scv.find("ClinVarAccession").get("Version"))


def classification(scv):
    return next(each.text for each in scv.find("Classification") if each.tag in KINDS)


@pytest.fixture(scope="module")
def weeks(shared):
    roots = (
        ElementTree.fromstring(gzip.decompress(path.read_bytes()))
        for path in sorted((shared / "data/releases").iterdir())
    )
    return [{int(each.get("VariationID")): each for each in root} for root in roots]


def test_toolkit_loads_the_whole_real_full(real_staged):
    toolkit = GateReport.read(real_staged[1].path(registry.GATE_REPORT)).checks[-1]
    assert (toolkit.name, toolkit.status) == ("toolkit", "passed") and "whole file" in toolkit.detail


def test_change_log_has_the_known_changes_and_not_those_of_formatting(real_staged, weeks):
    log, (old, new) = table_of(real_staged[1], "gkm_change_log"), weeks
    added = picked(log, "pk", section="variation", change_type="A")
    assert len(added) == 13 and set(added) == {(f"clinvar:{number}",) for number in new.keys() - old}
    assert picked(log, "pk", section="variation", change_type="D") == [("clinvar:1810274",)]
    for number in (2, 32):
        accessions = re.findall(r'Accession="([SRV]CV\d+)"', ElementTree.tostring(new[number], "unicode"))
        own = re.compile("|".join([f"^clinvar:{number}$", *accessions]))
        assert len(accessions) >= 3 and [row["pk"] for row in log if own.search(row["pk"])] == []


@pytest.mark.parametrize("week", [0, 1])
def test_variants_say_what_the_xml_says(week, real_staged, weeks):
    rows = {row["variation_id"]: row for row in table_of(real_staged[week], "variants")}
    assert rows.keys() == weeks[week].keys()
    for number, archive in weeks[week].items():
        row = rows[number]
        assert row["name"] == archive.get("VariationName")
        for tag, (_, prefix) in KINDS.items():
            said = archive.find(f"*/Classifications/{tag}")
            expected = (None, None) if said is None else (said.findtext("Description"), stars(said))
            assert (row[f"{prefix}_classification"], row[f"{prefix}_stars"]) == expected
        if (allele := archive.find("*/SimpleAllele")) is None:
            continue
        assert row["genes"] == sorted({gene.get("Symbol") for gene in allele.findall("GeneList/Gene")})
        rsids = {f"rs{each.get('ID')}" for each in allele.findall("XRefList/XRef[@DB='dbSNP']")}
        assert set(row["rsids"]) == rsids
        for place in allele.findall("Location/SequenceLocation[@positionVCF]"):
            stated = [
                place.get(name) for name in ("Chr", "positionVCF", "referenceAlleleVCF", "alternateAlleleVCF")
            ]
            prefix = place.get("Assembly").lower()
            if prefix.startswith("grch") and stated[0] != "Y":
                assert [str(row[f"{prefix}_{name}"]) for name in ("chrom", "pos", "ref", "alt")] == stated


@pytest.mark.parametrize("week", [0, 1])
def test_submissions_say_what_the_xml_says(week, real_staged, weeks):
    found = {
        row["scv"]: (
            *(row[name] for name in ("variation_id", "version", "submitter_id", "classification", "stars")),
            *(row[name] and str(row[name]) for name in ("date_evaluated", "date_submitted")),
        )
        for row in table_of(real_staged[week], "submissions")
    }
    assert found == {
        accession: (
            number,
            version(scv),
            f"clinvar.submitter:{scv.find('ClinVarAccession').get('OrgID')}",
            classification(scv),
            stars(scv.find("Classification")),
            scv.find("Classification").get("DateLastEvaluated"),
            scv.get("DateLastUpdated"),
        )
        for accession, (number, scv) in scvs(weeks[week]).items()
    }


def test_reclassifications_are_those_in_the_xml(real_staged, weeks):
    old, new = (
        {(n, *key): value for n in week for key, value in verdicts(week[n]).items()} for week in weeks
    )
    expected = {
        key: (old.get(key, (0, None))[1], new.get(key, (0, None))[1])
        for key in old.keys() | new
        if old.get(key) != new.get(key)
    }
    rows = table_of(real_staged[1], "reclassifications")
    assert len(rows) == len(expected) > 14
    assert {
        (row["variation_id"], row["rcv"], row["kind"]): (row["stars_before"], row["stars_after"])
        for row in rows
    } == expected


def test_submission_changes_are_those_in_the_xml(real_staged, weeks):
    (old, new), rows = map(scvs, weeks), table_of(real_staged[1], "submission_changes")
    change = {row["scv"]: row["change"] for row in rows}
    assert len(change) == len(rows)
    assert {scv for scv in change if change[scv] == "new"} == new.keys() - old
    assert {scv for scv in change if change[scv] == "removed"} == old.keys() - new
    for scv in old.keys() & new:
        was, now = old[scv][1], new[scv][1]
        assert (change.get(scv) == "reclassified") == (
            classification(was).lower() != classification(now).lower()
        )
        assert scv in change or version(was) == version(now)
