"""The oracles share no code with the matcher: the whole edited sequence, and `bcftools norm`."""

import random
from collections import defaultdict

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.tables.flat import IDENTITY_COLUMNS
from clinvar_gkm.vcf import reader
from clinvar_gkm.vcf.lookup import SITE_COLUMNS, Allele, match_alleles, match_vcf
from fixtures.vcfs import vcf_text

SCHEMA = pa.schema({name: IDENTITY_COLUMNS[name] for name in SITE_COLUMNS})


def table(*variations):
    """Each variation is its SPDI, then placements such as `GRCh38 1 100 A G`. Ids count from 1."""
    rows = []
    for number, (spdi, *places) in enumerate(variations, 1):
        placements = [
            {"assembly": assembly, "chrom": chrom, "pos": int(pos), "ref": ref, "alt": alt}
            for assembly, chrom, pos, ref, alt in map(str.split, places)
        ]
        rows.append({"variation_id": number, "spdi": spdi, "placements": placements})
    # Several chunks with offsets, as tables read from Parquet have.
    whole = pa.Table.from_pylist(rows, SCHEMA)
    return pa.concat_tables([whole[:1], whole[1:]])


def verdicts(rows, *alleles, assembly="GRCh38", reference=None):
    typed = [Allele(chrom, int(pos), ref, alt) for chrom, pos, ref, alt in map(str.split, alleles)]
    matches = match_alleles(typed, rows, assembly, reference)
    return [
        [(hit.status, hit.variation_id) for hit in matches.found + matches.doubts if hit.entry == entry]
        for entry in range(len(typed))
    ]


def edited(sequence, pos, ref, alt):
    assert sequence[pos - 1 : pos - 1 + len(ref)] == ref
    return sequence[: pos - 1] + alt + sequence[pos - 1 + len(ref) :]


def as_clinvar_has_it(sequence, result):
    """The left-aligned VCF spelling and the fully justified SPDI of the change from one text to another."""
    shorter = min(len(sequence), len(result))
    prefix = next((n for n in range(shorter) if sequence[n] != result[n]), shorter)
    suffix = next((n for n in range(shorter) if sequence[-1 - n] != result[-1 - n]), shorter)
    if prefix + suffix < shorter:
        ref, alt = sequence[prefix : len(sequence) - suffix], result[prefix : len(result) - suffix]
        return (prefix + 1, ref, alt), f"{prefix}:{ref}:{alt}"
    low, after = shorter - suffix, shorter - prefix
    vcf = low, sequence[low - 1 : len(sequence) - suffix], result[low - 1 : len(result) - suffix]
    return vcf, f"{low}:{sequence[low : len(sequence) - after]}:{result[low : len(result) - after]}"


def random_allele(sequence, rng, low, high):
    """Any spelling: padded on either side, and often a copy or loss of the neighbouring bases."""
    while True:
        start, size = rng.randrange(low, high), rng.choice((1, 1, 2, 2, 3, 4, 6))
        novel = "".join(rng.choices("ACGT", k=size))
        end, new = rng.choice(
            [
                (start + size, ""),
                (start + size, ""),
                (start, sequence[start : start + size]),
                (start, sequence[max(start - size, 0) : start]),
                (start, novel),
                (start + size, novel),
                (start + 2, novel),
            ]
        )
        left, right = (
            sequence[start - rng.choice((0, 1, 1, 1, 3)) : start],
            sequence[end:][: rng.choice((0, 0, 2))],
        )
        ref, alt = left + sequence[start:end] + right, left + new + right
        if ref and alt and ref != alt:
            return start - len(left) + 1, ref, alt


units = st.tuples(st.text("ACGT", min_size=1, max_size=4), st.integers(1, 7))
repetitive = st.lists(units, min_size=2, max_size=5).map(
    lambda parts: "CTGAACTTGATTCAGC" + "".join(unit * count for unit, count in parts) + "TGCATCGGATCAGT"
)


def trial(sequence, seed, assembly, chrom, accession, reference=None, spdi_offset=0):
    """The true pairs of allele and variation, and what the matcher says."""
    rng, high = random.Random(seed), len(sequence) - 13
    known = [edited(sequence, *random_allele(sequence, rng, 15, high)) for _ in range(25)]
    variations = []
    for result in known:
        (pos, ref, alt), spdi = as_clinvar_has_it(sequence, result)
        start, _, change = spdi.partition(":")
        spdi = accession and f"{accession}:{int(start) + spdi_offset}:{change}"
        variations.append((spdi, f"{assembly} {chrom} {pos} {ref} {alt}"))
    alleles = [Allele(chrom, *random_allele(sequence, rng, 15, high)) for _ in range(80)]
    alleles += (
        Allele(chrom, *as_clinvar_has_it(sequence, edited(sequence, *each[1:]))[0]) for each in alleles[:20]
    )
    truth = {
        (entry, number)
        for entry, allele in enumerate(alleles)
        for number, result in enumerate(known, 1)
        if edited(sequence, *allele[1:]) == result
    }
    return truth, match_alleles(alleles, table(*variations), assembly, reference)


def pairs(hits):
    return {(hit.entry, hit.variation_id) for hit in hits}


@pytest.mark.parametrize(
    ("assembly", "chrom", "accession", "offset"),
    [
        ("GRCh38", "1", "NC_000001.11", 0),
        ("GRCh38", "Y", "NC_000023.11", 5000),
        ("GRCh37", "1", "NC_000001.11", 777),
    ],
)
@settings(max_examples=40)
@given(repetitive, st.integers(0, 1000))
def test_no_spelling_is_missed_or_confused_given_an_spdi(assembly, chrom, accession, offset, sequence, seed):
    truth, matches = trial(sequence, seed, assembly, chrom, accession, spdi_offset=offset)
    assert pairs(matches.found) == truth
    assert not matches.unchecked["ref_differs"]
    if assembly == "GRCh38":
        assert not matches.inferred + matches.unchecked["needs_reference"]


@settings(max_examples=40)
@given(repetitive, st.integers(0, 1000))
def test_with_no_spdi_and_no_reference_a_miss_is_never_silent(sequence, seed):
    truth, matches = trial(sequence, seed, "GRCh38", "1", None)
    assert pairs(matches.found) <= truth <= pairs(matches.found + matches.doubts)
    # The last twenty are left-aligned, which needs no reference.
    assert all(hit.entry < 80 for hit in matches.doubts if hit.status == "needs_reference")


@settings(max_examples=40)
@given(repetitive, st.integers(0, 1000))
def test_a_reference_settles_every_shifted_indel(tmp_path_factory, sequence, seed):
    fasta = tmp_path_factory.mktemp("fasta") / "reference.fa"
    fasta.write_text(f">chrM\n{sequence.lower().ljust(16569, 'c')}\n")
    truth, matches = trial(sequence, seed, "GRCh37", "MT", None, fasta)
    assert pairs(matches.found) == truth
    assert not matches.inferred + matches.unchecked["needs_reference"]
    assert list(fasta.parent.iterdir()) == [fasta]


def test_matches_on_the_real_mitochondrion_are_those_of_bcftools_norm(shared, bcftools, tmp_path):
    sequence = "".join((shared / "data/sequence/NC_012920.1.fa").read_text().splitlines()[1:])
    fasta = tmp_path / "mt.fa"
    fasta.write_text(f">MT\n{sequence}\n")
    rng = random.Random(1)

    def normalized(count):
        """Around the C tracts and the CA repeat of the control region."""
        alleles = [random_allele(sequence, rng, 280, 600) for _ in range(count)]
        text = vcf_text(f"MT {pos} {ref} {alt}" for pos, ref, alt in alleles).splitlines()
        rows = [row.replace("\t.\t", f"\t{n}\t", 1) for n, row in enumerate(text[-count:])]
        (tmp_path / "in.vcf").write_text("\n".join([*text[:-count], *rows, ""]))
        output = bcftools("norm", "-f", fasta, tmp_path / "in.vcf").splitlines()
        cells = (row.split("\t") for row in output if row[0] != "#")
        by_number = {int(number): (int(pos), ref, alt) for _, pos, number, ref, alt, *_ in cells}
        return alleles, [by_number[n] for n in range(count)]

    _, known = normalized(1000)
    ids, variations = defaultdict(set), []
    for number, (pos, ref, alt) in enumerate(known, 1):
        ids[pos, ref, alt].add(number)
        spdi = as_clinvar_has_it(sequence[:700], edited(sequence[:700], pos, ref, alt))[1]
        variations.append((f"NC_012920.1:{spdi}", f"GRCh38 MT {pos} {ref} {alt}"))
    alleles, canonical = normalized(5000)
    truth = {(entry, number) for entry, each in enumerate(canonical) for number in ids[each]}
    assert sum(alleles[entry] != canonical[entry] for entry, _ in truth) > 500
    for assembly in ("GRCh38", "GRCh37"):
        matches = match_alleles([Allele("chrM", *each) for each in alleles], table(*variations), assembly)
        assert pairs(matches.found) == truth
        assert not matches.inferred


def test_a_shift_on_grch37_is_marked_as_inferred_or_doubted():
    rows = table(("NC_000001.11:500:AAAAAA:AAAAA", "GRCh38 1 500 CA C", "GRCh37 1 100 CA C"))
    assert verdicts(rows, "1 101 AA A", "1 105 AA A", "1 120 AA A", "1 120 GA G", assembly="GRCh37") == [
        [("same", 1)],
        [("inferred", 1)],
        [("needs_reference", 1)],
        [],
    ]


def test_a_repeat_longer_than_any_search_window_is_matched_through_its_spdi():
    rows = table((f"NC_000001.11:100:{'CA' * 3000}:{'CA' * 2999}", "GRCh38 1 100 TCA T"))
    assert verdicts(rows, "1 6098 ACA A", "1 6100 ACA A") == [[("same", 1)], []]


@pytest.mark.parametrize("places", [(), ("GRCh38 1 103 AA A",)], ids=["unplaced", "not left-aligned"])
def test_the_spdi_alone_is_enough(places):
    rows = table(("NC_000001.11:100:AAAAAAAA:AAAAAAA", *places), ("NC_000001.11:200::TG",))
    alleles = "1 100 CA C", "1 107 AA A", "1 200 C CTG", "1 201 A TGA"
    assert verdicts(rows, *alleles) == [[("same", 1)], [("same", 1)], [("same", 2)], [("same", 2)]]


def test_mnvs_that_hold_or_make_up_a_variation_are_reported():
    rows = table((None, "GRCh38 1 100 A G"), (None, "GRCh38 1 200 ACG TCA"), (None, "GRCh38 1 300 AC GT"))
    assert verdicts(rows, "1 100 AC GT", "1 200 A T", "1 202 G A", "1 300 A G", "1 299 TAC TGT") == [
        [("contains_variation", 1)],
        [("split_variation", 2)],
        [("split_variation", 2)],
        [],
        [("same", 3)],
    ]


def test_what_cannot_be_checked_says_why():
    rows = table((None, "GRCh38 1 100 A G"), (None, "GRCh38 1 200 AG YT"))
    expected = {
        "Chr1 100 a g": [("same", 1)],
        "NC_000001.11 100 A G": [("same", 1)],
        "1 200 AG YT": [("same", 2)],
        "1 100 A T": [],
        "1 100 A .": [],
        "1 100 A <NON_REF>": [],
        "1 100 C G": [("ref_differs", None)],
        "1 100 A <DEL>": [("symbolic", None)],
        "1 100 A A]2:5]": [("symbolic", None)],
        "1 100 A *": [("overlapping_deletion", None)],
        "1 100 A N": [("ambiguous_bases", None)],
        "chr1_KI270706v1_random 100 A G": [("other_contig", None)],
        "NC_000001.10 100 A G": [("other_contig", None)],
        f"1 {2**32 + 100} A G": [("outside_chromosome", None)],
    }
    assert dict(zip(expected, verdicts(rows, *expected), strict=True)) == expected
    assert verdicts(table(), "1 100 A G") == [[]]
    assert verdicts(rows) == []


@pytest.mark.parametrize(
    ("contig", "length", "status"),
    [
        ("chrM", ",length=16571", "old_mitochondrion"),
        ("chrM", "", "old_mitochondrion"),
        ("chrM", ",length=16569", "same"),
        ("MT", "", "same"),
    ],
)
def test_hg19s_chrm_is_not_taken_for_clinvars(tmp_path, contig, length, status):
    meta = ["##contig=<ID=chr1,length=249250621>", f"##contig=<ID={contig}{length}>"]
    (tmp_path / "in.vcf").write_text(vcf_text([f"{contig} 8993 T G"], None, meta=meta))
    matches = match_vcf(tmp_path / "in.vcf", table((None, "GRCh38 MT 8993 T G")))
    assert [hit.status for hit in matches.found + matches.doubts] == [status]


def test_chunk_ends_change_no_result_or_line_number(tmp_path, monkeypatch):
    rows = table(*((None, f"GRCh38 1 {n}00 AC GT") for n in range(1, 40)))
    path = tmp_path / "in.vcf"
    path.write_text(vcf_text(row for n in range(1, 40) for row in (f"1 {n}00 A T,G", f"1 {n}01 C T")))
    whole = match_vcf(path, rows)
    assert [hit.entry for hit in whole.doubts] == list(range(9, 87))
    monkeypatch.setattr(reader, "CHUNK_BYTES", 101)
    assert match_vcf(path, rows) == whole


def test_a_reference_of_another_genome_is_refused(tmp_path):
    (tmp_path / "other.fa").write_text(">chr1\nACGT\n")
    with pytest.raises(ClinvarGkmError, match="neither GRCh38 nor GRCh37: chr1 has length 4"):
        verdicts(table(), reference=tmp_path / "other.fa")
