"""VRS ids against other people's: published ones, and ga4gh.vrs on random variants."""

import base64
import csv
import hashlib
import json
import random

import pytest
from ruamel.yaml import YAML

from clinvar_gkm.sample.model import Place, Scv
from clinvar_gkm.vrs.digests import sha512t24u
from clinvar_gkm.vrs.sequences import chromosomes
from fixtures.built import variation

CASES = 500


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_digests_of_the_specification_and_of_the_chromosomes(shared):
    truth = shared / "data" / "truth"
    for case in YAML().load(truth / "functions.yaml")["sha512t24u"]:
        assert sha512t24u(case["in"]["blob"].encode()) == case["out"]
    rows = csv.DictReader((truth / "refget_accessions.tsv").read_text().splitlines(), delimiter="\t")
    expected = {
        row["refseq"]: (row["refget"], int(row["length"]), row["chrom"]) for row in rows if row["refget"]
    }
    assert {
        name: (each.refget, each.length, each.chromosome) for name, each in chromosomes().items()
    } == expected


def test_ids_of_the_specifications_vectors(build):
    built = build(
        variation(spdi="NC_000019.10:44908821:C:T"),
        variation(number=2, spdi="NC_000001.11:40819438:CTCCTCCT:CTCCTCCTCCT"),
        variation(number=3),
    )
    assert [built.member(n)["id"] for n in (1, 2, 3)] == [
        "ga4gh:VA.0AePZIWZUNsUlQTamyLrjm2HWUw2opLt",
        "ga4gh:VA.Oop4kjdTtKcg1kiZjIJAAR3bp7qi4aNT",
        "ga4gh:VA.ELQCnIBGqaTl0AEE0Az18XZ2cgIHAQIY",
    ]


def variation_for(number, row):
    """What ClinVar would say of a published object, where the object or its source tells enough."""
    published, accession = row["object"], row["refseq"]
    start, end = published["location"]["start"], published["location"]["end"]
    if isinstance(row.get("input"), list):
        return variation(number=number, spdi=row["input"][0])
    if state := published.get("state"):
        if state["type"] == "LiteralSequenceExpression" and end - start == len(state["sequence"]) == 1:
            # The reference base is no part of the id.
            return variation(number=number, spdi=f"{accession}:{start}:N:{state['sequence']}")
        return (
            variation(number=number, spdi=f"{accession}:{start}:{'N' * (end - start)}:")
            if not state["sequence"]
            else None
        )
    if published.get("copyChange", "gain") not in ("gain", "loss"):
        return None
    span = f"{start + 1}_{end}" if isinstance(start, int) else f"(?_{start[1] + 1})_({end[0]}_?)"
    change = published.get("copyChange", "gain")
    return variation(
        Scv(number, copies=str(published.get("copies", ""))),
        number=number,
        spdi="",
        variation_type=f"copy number {change}",
        hgvs=((f"{accession}:g.{span}{'dup' if change == 'gain' else 'del'}", "genomic, top-level"),),
    )


def test_published_ids(shared, build):
    rows = [row for row in rows_of(shared / "data" / "truth" / "vrs_objects.jsonl") if row["refseq"]]
    cases = [(each, row["id"]) for n, row in enumerate(rows, 1) if (each := variation_for(n, row))]
    built = build(*(each for each, _ in cases))
    assert len(cases) >= 30
    assert [built.member(each.number)["id"] for each, _ in cases] == [published for _, published in cases]


def test_normalization_cases_that_state_their_bases(shared, build):
    rows = rows_of(shared / "data" / "truth" / "clinvar_normalization_cases.jsonl")
    cases = [(row["input"]["spdi"], row["normalized"]) for row in rows if "spdi" in row["input"]]
    spdis = [(spdi[0] if isinstance(spdi, list) else spdi).replace(":1:", ":C:") for spdi, _ in cases]
    built = build(*(variation(number=n, spdi=spdi) for n, spdi in enumerate(spdis, 1)))
    assert len(cases) == 5
    for number, (_, expected) in enumerate(cases, 1):
        assert built.member(number)["state"] == expected["state"]
        assert built.span(number)[1:] == (expected["location"]["start"], expected["location"]["end"])


class Peer:
    """ga4gh.vrs, on one sequence."""

    def __init__(self, accession, bases):
        self.accession, self.bases = accession, bases
        self.refget = "SQ." + base64.urlsafe_b64encode(hashlib.sha512(bases.encode()).digest()[:24]).decode()

    def get_sequence(self, _identifier, start=None, end=None):
        return self.bases[start:end]

    def get_metadata(self, _identifier):
        return {"length": len(self.bases)}

    def allele(self, start, end, inserted):
        from ga4gh.core import ga4gh_identify
        from ga4gh.vrs import models, normalize

        reference = models.SequenceReference(refgetAccession=self.refget)
        allele = models.Allele(
            location=models.SequenceLocation(sequenceReference=reference, start=start, end=end),
            state=models.LiteralSequenceExpression(sequence=inserted),
        )
        allele = normalize(allele, self)
        return ga4gh_identify(allele), allele.state.model_dump(exclude_none=True), allele.location


def random_edits(bases, chance):
    def some(count):
        return "".join(chance.choices("ACGT", k=count))

    yield from ((0, 1, ""), (0, 2, bases[:2] * 2), (len(bases) - 1, len(bases), ""), (1, 2, some(31_000)))
    repeats = [n for n in range(1, len(bases) - 400) if bases[n : n + 4] == bases[n + 2 : n + 6]]
    for _ in range(CASES - 4):
        start = chance.choice(repeats) if chance.random() < 0.5 else chance.randrange(1, len(bases) - 400)
        size = chance.choice((1, 1, 2, 2, 3, 4, 6, 12, 49, 51, 300))
        here = bases[start : start + size]
        yield chance.choice(
            (
                (start, start + size, ""),
                (start, start + size, here),
                (start, start + size, here * 2),
                (start, start + size, some(chance.choice((1, size, size + 2)))),
                (start, start, some(size)),
                (start, start, here * chance.choice((1, 2, 30))),
                (start, start, here + some(1)),
            )
        )


def hgvs_of(peer, start, end, inserted):
    deleted = peer.bases[start:end]
    if start == end:
        return f"{start}_{start + 1}ins{inserted}"
    if len(deleted) == len(inserted) == 1 and deleted != inserted:
        return f"{end}{deleted}>{inserted}"
    change = {"": "del", deleted: "=", deleted * 2: "dup"}.get(inserted, f"delins{inserted}")
    return f"{start + 1}_{end}{change}"


@pytest.fixture(scope="module", params=["mitochondrion", "made up"])
def cases(request):
    """The peer, and edits with its answer for each."""
    chance = random.Random(7)
    if request.param == "mitochondrion":
        fasta = request.getfixturevalue("shared") / "data" / "sequence" / "NC_012920.1.fa"
        peer = Peer("NC_012920.1", "".join(fasta.read_text().split()[1:]))
    else:
        units = ("".join(chance.choices("ACGT", k=chance.randint(1, 6))) for _ in range(150))
        peer = Peer("NG_900001.1", "".join(unit * chance.choice((1, 1, 2, 5, 40, 200)) for unit in units))
    return peer, [(edit, *peer.allele(*edit)) for edit in random_edits(peer.bases, chance)]


def assert_agrees(built, answers):
    for number, (edit, identifier, state, _) in enumerate(answers, 1):
        assert built.member(number), (edit, built.about(number))
        assert (built.member(number)["id"], built.member(number)["state"]) == (identifier, state), edit


def bare(number, **members):
    return variation(number=number, scvs=(), genes=(), **{"spdi": "", "variation_type": "Indel", **members})


def test_spdi_gives_ga4gh_vrs_id_with_and_without_a_reference(build, cases):
    peer, answers = cases
    records = []
    for number, ((start, end, inserted), _, _, wide) in enumerate(answers, 1):
        low, high = min(start, wide.start), max(end, wide.end)
        alternate = peer.bases[low:start] + inserted + peer.bases[end:high]
        records.append(bare(number, spdi=f"{peer.accession}:{low}:{peer.bases[low:high]}:{alternate}"))
    built = build(*records, reference=f">{peer.accession}\n{peer.bases}\n")
    assert_agrees(built, answers)
    if peer.accession in chromosomes():
        assert build(*records).bytes == built.bytes


def test_hgvs_and_vcf_give_ga4gh_vrs_id_with_a_reference_and_never_another_without(build, cases):
    peer, answers = cases
    records = []
    for number, ((start, end, inserted), *_) in enumerate(answers, 1):
        anchor, deleted = peer.bases[start - 1], peer.bases[start:end]
        if number % 2 and start and deleted != inserted and peer.accession == "NC_012920.1":
            records.append(
                bare(number, places=(Place("GRCh38", "MT", start, anchor + deleted, anchor + inserted),))
            )
        else:
            records.append(
                bare(number, hgvs=((f"{peer.accession}:g.{hgvs_of(peer, start, end, inserted)}", "genomic"),))
            )
    assert_agrees(build(*records, reference=f">{peer.accession} a title\n{peer.bases.lower()}\n"), answers)
    without = build(*records)
    for number, (_, identifier, *_) in enumerate(answers, 1):
        if without.member(number):
            assert without.member(number)["id"] == identifier
        else:
            assert "--reference" in without.about(number)["vrsProcessingException"]
