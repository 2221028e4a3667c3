"""A file split by sample and by region into a bucket answers as plain bcftools does on the whole file."""

import random
import re

import pytest

from clinvar_gkm.sample.model import Place, Scv, Variation
from fixtures.vcfs import carriers_in, publish_weeks, vcf_text

REAL = {"ashk-trio.vcf.gz": "GRCh37", "1kGP.chr1.1000.vrs.vcf.gz": "GRCh38"}
GIAB = "giab_chr19_test_vcf_input.vcf"
WRITTEN = "written.vcf"


def made_up_vcf():
    """Multi-allelic rows, several rows at one position, and phased, haploid and missing calls."""
    chance, rows = random.Random(9), []
    for chrom in ("1", "2", "X"):
        for pos in range(1000, 5000, 100):
            for alts in chance.choice([["C"], ["G,T"], ["T,C,G"], ["C", "G"], ["AT,C"], ["G", "AGG"]]):
                alleles = [".", "0", *map(str, range(alts.count(",") + 2))]
                calls = (
                    chance.choice("/|").join(chance.choices(alleles, k=1 if chrom == "X" and n < 2 else 2))
                    for n in range(7)
                )
                rows.append(f"{chrom} {pos} A {alts} {' '.join(calls)}")
    return vcf_text(rows, samples=[f"S{n}" for n in range(7)], prefix="chr")


class Whole:
    """An unsplit file, and ClinVar records for some of its alleles. Every other one changes in week two."""

    def __init__(self, original, assembly, bcftools, folder):
        self.path, self.assembly, self.bcftools = folder / f"{original.name}.gz", assembly, bcftools
        bcftools("sort", "-Oz1", "-T", folder / "sorting", "-o", self.path, original)
        bcftools("index", self.path)
        self.samples = bcftools("query", "-l", self.path).split()
        self.rows = [line.split() for line in self.query("%CHROM %POS %REF %ALT")]
        chosen = self.rows[:: max(len(self.rows) // 8, 1)] + [row for row in self.rows if "," in row[3]][:6]
        self.known = list(dict.fromkeys((*row[:3], row[3].split(",")[-1]) for row in chosen if row[3] != "*"))
        self.changed = self.known[1::2] + [each for each in self.known[::2] if each[0] == "chr19"]

    def query(self, form, *options, path=None):
        return self.bcftools("query", "-f", form + r"\n", *options, path or self.path).splitlines()

    def variations(self, first_number, second_week):
        for number, allele in enumerate(self.known, first_number):
            chrom, pos, ref, alt = allele
            verdict = "Pathogenic" if second_week and allele in self.changed else "Uncertain significance"
            place = Place(self.assembly, chrom.removeprefix("chr"), int(pos), ref, alt)
            yield Variation(number, places=(place,), scvs=(Scv(number, verdict),))

    def split(self, folder):
        """Up to three groups of samples, each cut into three at places of its own."""
        files = {}
        for group in range(min(3, len(self.samples))):
            third = len(self.rows) // 3
            cuts = [0, third + group, 2 * third - group, len(self.rows)]
            part_of = {
                tuple(row[:2]): part for part in range(3) for row in self.rows[cuts[part] : cuts[part + 1]]
            }
            text = self.bcftools("view", "-s", ",".join(self.samples[group::3]), self.path)
            head, body = re.split(r"(?m)^(?=[^#])", text, maxsplit=1)
            for part in range(3):
                rows = (line for line in body.splitlines(True) if part_of[*line.split("\t", 2)[:2]] == part)
                (folder / "part.vcf").write_text(head + "".join(rows))
                name = f"group{group}/part{part}{('.vcf.gz', '.vcf', '.bcf')[(group + part) % 3]}"
                files[name] = folder / name.replace("/", "-")
                self.bcftools("view", "-o", files[name], folder / "part.vcf")
        return files

    def carriers(self, alleles, samples):
        found = set()
        for line in self.query("%CHROM %POS %REF %ALT[ %GT]", "-s", ",".join(samples)):
            chrom, pos, ref, alts, *calls = line.split()
            for number, alt in enumerate(alts.split(","), 1):
                if (chrom, pos, ref, alt) in alleles:
                    found |= {
                        (sample, f"{chrom}-{pos}-{ref}-{alt}", call)
                        for sample, call in zip(samples, calls, strict=True)
                        if str(number) in re.split("[/|]", call)
                    }
        return found


@pytest.fixture(scope="module", params=["written", "real"])
def world(request, bcftools, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    if request.param == "written":
        (folder / WRITTEN).write_text(made_up_vcf())
        originals = {folder / WRITTEN: "GRCh38"}
    else:
        real = request.getfixturevalue("shared") / "data/vcf"
        originals = {real / name: assembly for name, assembly in (REAL | {GIAB: "GRCh38"}).items()}
    wholes = [Whole(path, assembly, bcftools, folder) for path, assembly in originals.items()]
    weeks = {
        release: [each for n, whole in enumerate(wholes, 1) for each in whole.variations(n * 1000, is_second)]
        for release, is_second in (("2026-01-04", False), ("2026-01-11", True))
    }
    return wholes, publish_weeks(weeks, folder)


def test_the_answer_is_that_of_bcftools_on_the_unsplit_file(world, s3_bucket, indexed, ask, tmp_path):
    wholes, clinvar = world
    for whole in wholes:
        cohort = indexed(whole.split(tmp_path), f"{s3_bucket}/{whole.path.stem}")
        samples = random.Random(1).sample(whole.samples, min(len(whole.samples) * 2 // 3 + 1, 40))
        header = whole.bcftools("view", "-h", whole.path)
        fields = [tag for tag in ("GT", "DP", "AD", "GQ", "PL") if f"##FORMAT=<ID={tag}," in header]
        form = f"%CHROM %POS %ID %REF %ALT %QUAL %FILTER[ %SAMPLE=%{':%'.join(fields)}]"

        def rows(*options, path=None, whole=whole, form=form, samples=samples):
            return sorted(whole.query(form, "-s", ",".join(samples), *options, path=path))

        answer = ask(cohort, clinvar, samples=samples)
        assert sorted(whole.bcftools("query", "-l", answer.vcf).split()) == sorted(samples)
        assert rows(path=answer.vcf) == rows()
        assert answer.rows == len(whole.rows)

        # The first region starts inside a deletion, if the file has one.
        chrom, pos, *_ = max(whole.rows[: len(whole.rows) // 2], key=lambda row: len(row[2]))
        regions = [f"{chrom}:{int(pos) + 1}-{int(pos) + 3000}", "{0}:{1}-{1}".format(*whole.rows[-1])]
        answer = ask(cohort, clinvar, samples=samples, regions=[each.removeprefix("chr") for each in regions])
        assert rows(path=answer.vcf) == rows("-r", ",".join(regions)) != []
        assert rows("-r", regions[1], path=answer.vcf) == rows("-r", regions[1])

        answer = ask(cohort, clinvar, samples=samples, changed_since="2026-01-04")
        expected = [
            row
            for row in rows()
            for chrom, pos, _, ref, alts, *_ in [row.split()]
            if any((chrom, pos, ref, alt) in whole.changed for alt in alts.split(","))
        ]
        assert rows(path=answer.vcf) == expected != []
        carriers = carriers_in(answer.carriers, "sample", "variant", "genotype")
        assert sorted(carriers) == sorted(whole.carriers(whole.changed, samples)) != []
        assert set(carriers_in(answer.carriers, "before", "after")) == {
            ("Uncertain significance", "Pathogenic")
        }
