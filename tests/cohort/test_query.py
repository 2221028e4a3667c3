import gzip
import stat

import pytest

from clinvar_gkm.cohort.query import Query
from clinvar_gkm.cohort.run import plan_cohort_query, query_cohort
from clinvar_gkm.errors import ClinvarGkmError
from fixtures.vcfs import carriers_in, vcf_text, write_files

# Uncertain, then pathogenic, then benign; and pathogenic, then conflicting.
FIRST, SECOND = "1 1000101 C T", "1 1000202 G A"
EVERY_SITE = [
    f"{site} 0/1"
    for site in (
        "1 5 A G",
        FIRST,
        SECOND,
        "1 1000303 A G",
        "1 1000504 ACA A",
        "1 1000707 C G",
        "1 2000404 T A",
    )
]


def calls(bcftools, answer, form="%CHROM %POS %ALT[ %SAMPLE=%GT]"):
    return bcftools("query", "-f", form + "\n", answer.vcf).splitlines()


def test_a_site_that_a_file_lacks_is_missing_and_never_reference(indexed, ask, bcftools):
    cohort = indexed(
        {
            "a1.vcf": vcf_text([f"{FIRST} 0/1 0/0"], samples=["A", "B"], prefix="chr"),
            "a2.vcf": vcf_text(["2 7 A G 1/1 0/0"], samples=["B", "A"]),
            "c.vcf": vcf_text(["1 1000101 C G 0/0", f"{SECOND} 1|0"], samples=["C"]),
            "d.vcf": vcf_text(["X 9 A G 1"], samples=["D"]),
        }
    )
    assert sorted(calls(bcftools, ask(cohort, regions=["chr1", "2"]))) == [
        "chr1 1000101 G A=./. B=./. C=0/0 D=./.",
        "chr1 1000101 T A=0/1 B=0/0 C=./. D=./.",
        "chr1 1000202 A A=./. B=./. C=1|0 D=./.",
        "chr2 7 G A=0/0 B=1/1 C=./. D=./.",
    ]


def test_multi_allelic_sites_credit_the_right_allele(indexed, ask, bcftools):
    many = ",".join("C" + "G" * n for n in range(1, 10))
    cohort = indexed(
        {
            "a.vcf": vcf_text(["1 1000101 C G,T 0/1 1/2 2|2 ./2"], samples="ABCD"),
            "b.vcf": vcf_text(["1 1000101 C T,G 0/1 2/2"], samples="EF"),
            "c.vcf": vcf_text([f"1 1000101 C {many},T 0/1 1/10"], samples="GH"),
            "d.vcf": vcf_text(["1 1000101 C T 0/1 0/0"], samples="IJ"),
        }
    )
    answer = ask(cohort, changed_since="2026-01-11")
    expected = [("B", "1"), ("C", "2"), ("D", "1"), ("E", "1"), ("H", "1"), ("I", "1")]
    assert carriers_in(answer.carriers, "sample", "copies") == expected
    assert set(carriers_in(answer.carriers, "variant", "before", "after")) == {
        ("1-1000101-C-T", "Pathogenic", "Benign")
    }
    in_vcf = []
    for alts, ids, *bases in map(str.split, calls(bcftools, answer, "%ALT %CLINVAR_ID[ %SAMPLE=%TGT]")):
        assert dict(zip(alts.split(","), ids.split(","), strict=True))["T"] == "90000001"
        in_vcf += ((each[0], str(each.count("T"))) for each in bases if "T" in each)
    assert sorted(in_vcf) == expected


@pytest.mark.parametrize(
    ("members", "positions"),
    [
        ({"classifications": ["pathogenic"]}, [1000504]),
        # Both are in a haplotype, and only this one has no classification of its own.
        ({"classifications": ["drug response"]}, [1000707]),
        ({"classifications": ["Conflicting,oncogenic"]}, [1000202, 2000404]),
        ({"classifications": ["likely_pathogenic"], "min_stars": 2}, [1000504]),
        ({"genes": ["demo2"], "regions": ["chr1:1-10"]}, [5, 2000404]),
        ({"changed_since": "2026-01-11"}, [1000101]),
        ({"changed_since": "2026-01-04", "regions": ["1:1-1,000,250"]}, [1000101, 1000202]),
        # It was pathogenic in the middle week only.
        (
            {"changed_since": "2026-01-04", "classifications": ["pathogenic"], "regions": ["1:1000101"]},
            [1000101],
        ),
        (
            {
                "changed_since": "2026-01-04",
                "changed_until": "2026-01-11",
                "classifications": ["benign"],
                "regions": ["1:1000101"],
            },
            [],
        ),
    ],
)
def test_each_condition_narrows_the_rows(indexed, ask, bcftools, members, positions):
    answer = ask(indexed({"a.vcf": vcf_text(EVERY_SITE, samples="A")}), **members)
    assert calls(bcftools, answer, "%POS") == list(map(str, positions))
    carried = {int(variant.split("-")[1]) for (variant,) in carriers_in(answer.carriers, "variant")}
    assert carried == set(positions) - {5}


def test_a_carrier_of_a_removed_variation_is_not_forgotten(indexed, ask):
    cohort = indexed({"a.vcf": vcf_text(["1 1000909 T C 0/1"], samples="A")})
    answer = ask(cohort, changed_since="2026-01-04")
    assert carriers_in(answer.carriers, "sample", "change", "after") == [("A", "removed", "")]


def test_a_call_that_cannot_be_settled_is_listed_with_the_reason(indexed, ask):
    rows = ["1 1001101 CA TG 0/1", "1 1001504 ACA A 1/1", "1 1001600 A <DEL> 0/1"]
    answer = ask(indexed({"a.vcf": vcf_text(rows, "GRCh37", "A")}), min_stars=0)
    assert carriers_in(answer.carriers, "variation_id", "match") == [
        ("90000001", "contains_variation"),
        ("90000005", "inferred"),
    ]
    assert any("symbolic" in note for note in answer.notes)


@pytest.mark.parametrize(
    "members",
    [
        {"regions": ["2"]},
        {"regions": ["1:6-9"]},
        {"changed_since": "2026-01-18"},
        {"min_stars": 3, "genes": ["DEMO2"]},
    ],
)
def test_an_empty_answer_is_a_valid_result(indexed, ask, bcftools, members):
    answer = ask(indexed({"a.vcf": vcf_text(EVERY_SITE, samples="A")}), **members)
    assert (answer.rows, answer.carrier_rows) == (0, 0)
    assert bcftools("view", "-H", "-r", "1", answer.vcf) == ""
    assert bcftools("query", "-l", answer.vcf) == "A\n"
    assert answer.carriers.read_text().startswith("sample\tvariant\tgenotype\t")


def test_a_filter_that_no_sample_passes_gives_an_empty_answer(indexed, ask, bcftools, tmp_path):
    (tmp_path / "t.csv").write_text("sample,age\nA,30\n")
    cohort = indexed({"a.vcf": vcf_text(EVERY_SITE, samples="A")})
    answer = ask(cohort, sample_table=tmp_path / "t.csv", filters=["age>40"])
    assert (answer.samples, bcftools("view", "-H", answer.vcf)) == (0, "")


def test_only_the_files_that_can_answer_are_downloaded_and_the_header_names_them(
    s3_bucket, indexed, ask, bcftools, downloads
):
    files = {
        "wanted.vcf": vcf_text([f"{FIRST} 0/1 0/1"], samples=["A", "Other"], meta=["##cmd=call Other.bam"]),
        "unchanged.vcf": vcf_text(["1 2000404 T A 0/1 0/1"], samples=["A", "Other"]),
        "others.vcf": vcf_text([f"{FIRST} 0/1"], "GRCh37", "B"),
    }
    cohort = indexed(files, s3_bucket)
    downloads.clear()
    answer = ask(cohort, samples=["A"], changed_since="2026-01-11")
    assert downloads == list(answer.inputs) == ["wanted.vcf"]
    header = bcftools("view", "-h", answer.vcf)
    for fact in (
        answer.inputs["wanted.vcf"].strip('"'),
        '"changed_since": "2026-01-11"',
        "Release=2026-01-18",
    ):
        assert fact in header
    assert "Other" not in header


@pytest.mark.parametrize(
    ("second", "later", "members", "message"),
    [
        (vcf_text(["1 9 A G 0/1"], "GRCh37", "C"), {}, {}, "mix assemblies .GRCh37: b.vcf; GRCh38: a.vcf"),
        (vcf_text(["2 9 A G 0/1 0/1"], samples="BC"), {}, {}, "a.vcf and b.vcf partly overlap"),
        (vcf_text(["1 9 A G 0/1 0/1"], samples="BA", prefix="chr"), {}, {}, "overlapping rows, at 1:9-9"),
        (None, {"a.vcf": vcf_text([], samples="AB")}, {}, "stale .changed: a.vcf"),
        (None, {"new.vcf": ""}, {}, "stale .new: new.vcf"),
        (None, {}, {"samples": ["A", "b"]}, "No usable file has the sample 'b'"),
        (None, {}, {"genes": ["NOPE"]}, "no variation of 'NOPE'"),
        (None, {}, {"regions": ["chr1;rm"]}, "neither a chromosome nor"),
        (None, {}, {"classifications": ["pathogenik"]}, "not a classification"),
        (None, {}, {"changed_since": "2025-01-01"}, "history starts with release 2026-01-04"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_a_refused_query_downloads_nothing(
    s3_bucket, indexed, ask, downloads, tmp_path, second, later, members, message
):
    files = {"a.vcf": vcf_text(["1 5 A G 0/1 0/0", "1 50 A G 0/1 0/0"], samples="AB")}
    write_files(indexed(files | ({"b.vcf": second} if second else {}), s3_bucket), later)
    assert "a.vcf" in downloads
    downloads.clear()
    with pytest.raises(ClinvarGkmError, match=message):
        ask(s3_bucket, **members)
    assert downloads == []
    assert not (tmp_path / "answer").exists()


def test_a_conflict_outside_the_question_does_not_refuse_it(indexed, clinvar):
    cohort = indexed(
        {
            "a.vcf": vcf_text(["1 5 A G 0/1 0/0", "1 50 A G 0/1 0/0"], samples="AB"),
            "b.vcf": vcf_text(["1 40 A G 0/1 0/0", "1 90 A G 0/1 0/0"], samples="BC"),
        }
    )
    plan = plan_cohort_query(cohort, Query(samples=["B"], regions=["1:1-9", "1:80-"]), clinvar)
    assert plan.outline()["steps"] == ["subset", "concatenate"]


def test_files_that_declare_a_field_differently_keep_their_values(indexed, ask, bcftools):
    def file(sample, form, value):
        meta = [f'##{kind}=<ID=XX,{form},Description="x">' for kind in ("INFO", "FORMAT") if form]
        text = vcf_text([f"{FIRST} 0/1:{value}"], samples=sample, meta=meta)
        return text.replace("\t.\t.\tGT\t", f"\tLowQual\tXX={value}\tGT:XX\t")

    forms = {
        "A": ("Number=1,Type=Integer", "7"),
        "B": ("Number=1,Type=Float", "0.5"),
        "C": ("Number=R,Type=Integer", "3,4"),
        "D": (None, "high"),
    }
    cohort = indexed({f"{name}.vcf": file(name, *form) for name, form in forms.items()})
    for samples in ("AB", "BA", "AC", "CD", "ABCD"):
        answer = ask(cohort, samples=list(samples))
        assert calls(bcftools, answer, "[%XX ]")[0].split() == [forms[name][1] for name in sorted(samples)]
        assert set(carriers_in(answer.carriers, "filter")) == {("LowQual",)}


def test_a_row_that_reaches_into_a_region_from_far_away_is_kept(indexed, ask, bcftools, monkeypatch):
    monkeypatch.setattr("clinvar_gkm.cohort.regions.PIECE_BYTES", 40)
    rows = ["2 1 A <DEL> 0/1", *(f"{chrom} {pos} A G 0/1" for chrom in "21" for pos in range(10, 900, 10))]
    meta = ['##INFO=<ID=END,Number=1,Type=Integer,Description="End">']
    text = vcf_text(rows, samples="A", meta=meta).replace("\t.\tGT", "\tEND=500\tGT", 1)
    answer = ask(indexed({"a.vcf": text}), regions=["2:500", "1:1-10", "1:881-"])
    assert calls(bcftools, answer, "%CHROM:%POS") == ["1:10", "1:890", "2:1", "2:500"]


def test_rows_at_odd_places_are_kept_or_mentioned(indexed, ask, bcftools):
    text = vcf_text(["1 0 N <DEL> 0/1", "1 5 A G 0/1", "HLA-A*01:01 3 A G 0/1"], samples="A")
    answer = ask(indexed({"a.vcf": text}))
    assert calls(bcftools, answer, "%CHROM %POS") == ["1 5", "HLA-A*01:01 3"]
    assert "POS 0" in answer.notes[0]


def test_sample_names_are_data(indexed, ask, bcftools):
    names = ["^A", "-s", "a b", "x,y", "$(id);'\"", "=1+1", "Zoë", "007", "#1", "*", "-"]
    text = vcf_text([FIRST + " 0/1" * (len(names) + 1)], samples=[*names, "A"])
    answer = ask(indexed({"-o $(x)/a b.vcf": text}), samples=names)
    assert bcftools("query", "-l", answer.vcf).splitlines() == names
    in_table = {name for (name,) in carriers_in(answer.carriers, "sample")}
    assert in_table == {f"'{name}" if name[0] in "=-" else name for name in names}


def test_resaved_files_give_the_same_answer(indexed, ask, bcftools):
    def text(sample):
        return vcf_text(EVERY_SITE, samples=[sample]).encode()

    files = {
        "clean.vcf": text("clean"),
        "windows.VCF": b"\xef\xbb\xbf" + text("windows").replace(b"\n", b"\r\n").rstrip(),
        "spaced.vcf": text("spaced").replace(b"\n", b"\n\n"),
        "bare.vcf": text("bare").partition(b"\n")[2].replace(b"##FORMAT", b"##format"),
        "gzip.vcf.gz": gzip.compress(text("gzip")),
        "unpacked.vcf.gz": text("unpacked"),
    }
    assert calls(bcftools, ask(indexed(files)), "[%GT ]") == ["0/1 " * len(files)] * len(EVERY_SITE)


def test_more_files_than_can_be_open_at_once_are_combined(indexed, ask, bcftools, monkeypatch):
    monkeypatch.setattr("clinvar_gkm.cohort.combine.MOST_INPUTS", 2)
    files = {f"{name}.vcf": vcf_text(["1 1 A G 0/1"], samples=name) for name in "BCDE"}
    files |= {f"A{pos}.vcf": vcf_text([f"1 {pos} A G 1/1"], samples="A") for pos in range(1, 6)}
    assert calls(bcftools, ask(indexed(files)), "%POS[ %GT]") == [
        "1 1/1" + " 0/1" * 4,
        *(f"{pos} 1/1" + " ./." * 4 for pos in range(2, 6)),
    ]


def test_temporary_files_are_private_and_go_on_failure(
    s3_bucket, indexed, ask, temporary, monkeypatch, tmp_path
):
    cohort, seen = indexed({"a.vcf": vcf_text(EVERY_SITE, samples="A")}, s3_bucket), {}

    def fail(*_):
        seen.update(
            {
                path: stat.S_IMODE(path.stat().st_mode)
                for path in temporary.iterdir()
                if path.suffix != ".lock"
            }
        )
        assert list(temporary.rglob("*.bcf"))
        raise OSError("No space left on device")

    monkeypatch.setattr("clinvar_gkm.cohort.run.Run._write_vcf", fail)
    with pytest.raises(OSError, match="No space"):
        ask(cohort)
    assert set(seen.values()) == {0o700}
    assert [*temporary.iterdir(), *(tmp_path / "answer").iterdir()] == []


@pytest.mark.parametrize("in_bucket", [False, True])
def test_a_file_replaced_after_the_plan_is_not_read(request, indexed, ask, monkeypatch, tmp_path, in_bucket):
    from clinvar_gkm.cohort.run import Run

    location = request.getfixturevalue("s3_bucket") if in_bucket else tmp_path / "lab"
    cohort, subset = indexed({"a.vcf": vcf_text(EVERY_SITE, samples="A")}, location), Run.subset
    other = {"a.vcf": vcf_text(["2 5 A G 0/1"], samples="Z")}
    monkeypatch.setattr(Run, "subset", lambda run: (write_files(cohort, other), subset(run)))
    with pytest.raises(ClinvarGkmError, match=r"a\.vcf.* changed"):
        ask(cohort)


def test_no_output_replaces_an_input_or_enters_the_release_store(indexed, clinvar):
    cohort = indexed({"a.vcf.gz": vcf_text(EVERY_SITE, samples="A")})
    for output, message in (
        (cohort / "a.vcf.gz", "is an input"),
        (clinvar / "v1/mine/out.vcf.gz", "store of ClinVar releases"),
        (cohort / "out.bcf", "must end in .vcf.gz"),
    ):
        with pytest.raises(ClinvarGkmError, match=message):
            query_cohort(cohort, Query(), clinvar, output)
