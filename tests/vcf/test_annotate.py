import gzip
import json
from dataclasses import replace

import pytest

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.sample.model import Scv
from clinvar_gkm.sample.weeks import WEEKS, substitution
from clinvar_gkm.vcf.annotate import annotate
from fixtures.vcfs import publish_weeks, vcf_text

ROWS = [
    "1 1000101 C T",
    "1 1000202 GTT CTT,ATT,*",
    "1 1000504 ACA A",
    "1 1000707 C G",
    "1 5 A <DEL>",
    "2 7 A G",
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    odd = substitution(11, 3000, "AG", Scv(11, 'Pathogenic, low penetrance; a=b|"é" 5%'))
    twin = substitution(12, 3000, "AG", Scv(12, "Benign", "reviewed by expert panel"))
    weeks = {"2026-01-11": [*WEEKS["2026-01-11"], odd, replace(twin, rsid="")]}
    return publish_weeks(weeks, tmp_path_factory.mktemp("annotate"))


@pytest.fixture
def annotated(store, tmp_path):
    def run(content, **options):
        (tmp_path / "in.vcf").write_bytes(content.encode() if isinstance(content, str) else content)
        annotate(tmp_path / "in.vcf", tmp_path / "out.vcf", store, **options)
        return (tmp_path / "out.vcf").read_bytes()

    return run


def infos(output):
    cells = (line.split("\t")[7] for line in output.decode().splitlines() if line[0] != "#")
    return [dict(entry.split("=") for entry in cell.split(";") if entry != ".") for cell in cells]


def test_each_alternate_allele_gets_its_own_values(cli, store, bcftools, tmp_path):
    (tmp_path / "in.vcf").write_text(vcf_text(ROWS, prefix="chr"))
    output = tmp_path / "out.vcf.gz"
    said = cli("annotate", tmp_path / "in.vcf", "-o", output, "--from", store).stdout
    assert "Of 8 alternate alleles, 4 are in ClinVar 2026-01-11" in said
    assert "Not checked: 1 allele, symbolic" in said
    assert "only as part of a haplotype or genotype: 1" in said
    names = "ID", "CLASS", "STARS", "PART_OF", "NOTE"
    assert bcftools(
        "query", "-f", " ".join(f"%CLINVAR_{name}" for name in names) + "\n", output
    ).splitlines() == [
        "90000001 Pathogenic 1 . .",
        ".,90000002,. .,Conflicting_classifications_of_pathogenicity,. .,1,. . .,.,overlapping_deletion",
        "90000005 Likely_pathogenic 2 . .",
        "90000007 no_classification_for_the_single_variant 0 90000008 .",
        ". . . . symbolic",
        ". . . . .",
    ]
    assert "Release=2026-01-11,Assembly=GRCh38" in bcftools("view", "-h", output)
    assert bcftools("view", "-H", "-i", "CLINVAR_STARS>=2", output).count("\n") == 1


def test_two_variations_of_one_allele_give_one_row_and_their_text_stays_text(annotated):
    [info] = infos(annotated(vcf_text(["1 3000 A C,G"])))
    assert info["CLINVAR_ID"] == ".,12|11"
    assert info["CLINVAR_STARS"] == ".,3"
    assert info["CLINVAR_CLASS"] == ".,Benign|Pathogenic%2C_low_penetrance%3B_a%3Db%7C%22%C3%A9%22_5%25"
    assert info["CLINVAR_VRS"].count("ga4gh:VA.") == 2


def test_grch37_is_matched_on_its_own_coordinates(annotated):
    rows = ["1 1001101 C T", "1 1000101 C T", "1 1001504 ACA A", "1 1001101 CA TG", "1 2001404 T A"]
    same, other, shifted, mnv, somatic = infos(annotated(vcf_text(rows, "GRCh37")))
    assert (same["CLINVAR_ID"], other) == ("90000001", {})
    assert (shifted["CLINVAR_ID"], shifted["CLINVAR_NOTE"]) == ("90000005", "inferred")
    assert mnv == {"CLINVAR_CANDIDATE": "90000001", "CLINVAR_NOTE": "contains_variation"}
    assert (somatic["CLINVAR_ONC"], somatic["CLINVAR_SCI"]) == ("Oncogenic", "Tier_I_-_Strong")


def test_annotating_again_leaves_no_stale_value(annotated):
    once = annotated(vcf_text(ROWS).replace("\t.\n", "\tDP=3\n", 1))
    assert annotated(once) == once
    moved = infos(annotated(once.replace(b"\t1000101\t", b"\t1000102\t").replace(b"\t1000707\t", b"\t9\t")))
    assert (moved[0], moved[3]) == ({"DP": "3"}, {})


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
        lambda text: text.replace(b"\n", b"\n\n"),
        gzip.compress,
    ],
)
def test_a_resaved_file_gives_the_same_result(annotated, resave):
    text = vcf_text([f"{row} 0/1" for row in ROWS], samples=["é"]).encode()
    assert annotated(resave(text)) == annotated(text)


def test_bytes_that_are_not_utf8_pass_through(annotated):
    output = annotated(vcf_text(ROWS).encode().replace(b"\t.\n", b"\tBY=M\xfcller\n"))
    assert output.count(b"\tBY=M\xfcller") == len(ROWS)
    assert annotated(output) == output


@pytest.mark.parametrize(
    ("meta", "options", "assembly"),
    [
        (["##reference=file:///ref/human_g1k_v37_decoy.fasta"], {}, "GRCh37"),
        (["##reference=Homo_sapiens_assembly38.fasta"], {}, "GRCh38"),
        (["##contig=<ID=1,assembly=b37>"], {}, "GRCh37"),
        (["##contig=<ID=NC_000001.10>"], {}, "GRCh37"),
        (["##reference=hg19.fa", "##contig=<ID=1,length=248956422>"], {}, "GRCh38"),
        ([], {"assembly": "hg38"}, "GRCh38"),
    ],
)
def test_the_assembly_comes_from_the_header(annotated, meta, options, assembly):
    assert f"Assembly={assembly}".encode() in annotated(vcf_text([], None, meta=meta), **options)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (vcf_text(ROWS, None, prefix="chr"), {}, "Give --assembly"),
        (vcf_text(ROWS, None, meta=["##reference=hg19ToHg38.fa"]), {}, "Give --assembly"),
        (vcf_text(ROWS, None, meta=["##reference=/cache/9f-b37c0/genome.fa"]), {}, "Give --assembly"),
        (vcf_text(ROWS, None, meta=["##reference=/runs/lab38/genome.fa"]), {}, "Give --assembly"),
        (vcf_text(ROWS), {"assembly": "GRCh37"}, "has the contigs of GRCh38"),
        (vcf_text(ROWS, None, meta=["##contig=<ID=1,length=247249719>"]), {}, "neither GRCh38 nor GRCh37"),
        (vcf_text(ROWS)[:-8], {}, "line 14: the row does not have the header's 8"),
        (vcf_text(["1 1,000 A G"]), {}, "line 9: POS is not a whole number"),
        (vcf_text(["1 10 A G"]).replace("\tA\t", "\tA \t"), {}, "line 9: REF"),
        (vcf_text(ROWS) * 2, {}, "line 15: a header line among the rows"),
        (vcf_text(ROWS).replace("\t", " "), {}, "line 8: expected a VCF's header"),
        (gzip.compress(vcf_text(ROWS).encode())[:-9], {}, "truncated"),
        ("", {}, "no #CHROM line"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_bad_input_is_named_and_leaves_no_output(annotated, tmp_path, content, options, message):
    with pytest.raises(ClinvarGkmError, match=message):
        annotated(content, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["in.vcf"]


def test_compressed_output_of_many_blocks_is_one_that_bcftools_can_seek_in(
    annotated, store, bcftools, tmp_path
):
    plain = annotated(vcf_text([f"1 {pos} C T" for pos in range(990_000, 1_010_000)]))
    annotate(tmp_path / "in.vcf", output := tmp_path / "out.vcf.gz", store)
    assert gzip.decompress(output.read_bytes()) == plain
    bcftools("index", output)
    assert bcftools("query", "-r", "1:1000101", "-f", "%CLINVAR_ID", output).strip() == "90000001"


def test_a_bgzip_file_cut_between_blocks_is_refused(annotated, store, tmp_path):
    annotated(vcf_text(ROWS))
    annotate(tmp_path / "in.vcf", tmp_path / "whole.vcf.gz", store)
    with pytest.raises(ClinvarGkmError, match="truncated"):
        annotated((tmp_path / "whole.vcf.gz").read_bytes()[:-28])
    with pytest.raises(ClinvarGkmError, match="input"):
        annotate(tmp_path / "in.vcf", tmp_path / "in.vcf", store)


@pytest.mark.parametrize("name", ["ashk-trio.vcf.gz", "1kGP.chr1.1000.vrs.vcf.gz"])
def test_real_files_keep_every_row_and_column(cli, shared, store, tmp_path, name):
    path = shared / "data/vcf" / name
    said = cli("annotate", path, "-o", tmp_path / "out.vcf", "--from", store, "--json").stdout
    before, after = (
        [line.split(b"\t", 8) for line in text.splitlines() if not line.startswith(b"#")]
        for text in (gzip.decompress(path.read_bytes()), (tmp_path / "out.vcf").read_bytes())
    )
    assert json.loads(said)["rows"] == len(before)
    assert [[*row[:7], row[7].partition(b";CLINVAR_")[0], row[8]] for row in after] == before


@pytest.mark.parametrize("assembly", ["GRCh38", "GRCh37"])
def test_every_real_placement_finds_its_variation(real_store, tmp_path, assembly):
    import pyarrow.parquet as pq

    from clinvar_gkm.mirror.source import open_source

    placed = [
        (str(row["variation_id"]), "{chrom} {pos} {ref} {alt}".format(**place))
        for row in pq.read_table(open_source(real_store).table("variants")).to_pylist()
        for place in row["placements"]
        if place["assembly"] == assembly and place["alt"] and place["chrom"] != "Un"
    ]
    (tmp_path / "in.vcf").write_text(vcf_text([row for _, row in placed], assembly))
    assert annotate(tmp_path / "in.vcf", tmp_path / "out.vcf", real_store).matched == len(placed) > 30
    for (number, _), info in zip(placed, infos((tmp_path / "out.vcf").read_bytes()), strict=True):
        assert number in info["CLINVAR_ID"].split("|")
