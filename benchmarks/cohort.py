"""`cohort query` against a serial bcftools script for the same job: `python -m benchmarks.cohort [STORE]`.

The cohort is synthetic: 20 indexed files in a folder, four groups of samples by five sets of chromosomes.
The script is handed ClinVar as an indexed VCF, and the pathogenic sites as a list. Start-up is the time of
the same command on a cohort of one row, which includes Prefect and reading ClinVar.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.annotate import PEER_FIELDS, seconds, write_calls, write_clinvar
from benchmarks.measuring import PRODUCT
from clinvar_gkm.flows.server import isolate, prefect_server

from clinvar_gkm.cohort.index import index_cohort
from clinvar_gkm.files import scratch_folder
from clinvar_gkm.mirror.source import open_source
from clinvar_gkm.sample.model import Scv, release_xml
from clinvar_gkm.sample.weeks import substitution

GROUPS = 4
PARTS = "1,2", "3,4,5,6", "7,8,9,10,11", "12,13,14,15,16", "17,18,19,20,21,22,X,Y"
MADE_UP_VARIATIONS = 2000
PATHOGENIC = 'CLINVAR_CLASS~"^Pathogenic" || CLINVAR_CLASS~"^Likely_pathogenic"'
SCRIPT = r"""
    set -e; cd "$1"; columns=$2; shift 2
    for group in cohort/*/; do
        name=$(basename "$group")
        for file in "$group"*.vcf.gz; do
            part=work/$name-$(basename "$file").bcf
            bcftools view -S "$name.txt" "$@" -Ob1 -o "$part" "$file"; bcftools index "$part"
        done
        bcftools concat -a -Ob1 -o "work/$name.bcf" work/"$name"-*.bcf 2>/dev/null
        bcftools index "work/$name.bcf"
    done
    bcftools merge -m none -Ob1 -o work/merged.bcf work/group?.bcf; bcftools index work/merged.bcf
    bcftools annotate -a clinvar.vcf.gz -c "$columns" -Oz -o theirs.vcf.gz work/merged.bcf
    bcftools index -f -t theirs.vcf.gz
    bcftools view -Ou -i 'CLINVAR_ID!="."' theirs.vcf.gz | bcftools query -i 'GT="alt"' \
        -f '[%SAMPLE\t%CHROM-%POS-%REF-%ALT\t%GT\t%CLINVAR_CLASS\n]' > theirs.tsv
"""


def bcftools(*arguments: object) -> str:
    return subprocess.run(
        ["bcftools", *map(str, arguments)], check=True, capture_output=True, text=True
    ).stdout


def made_up_store(folder: Path) -> Path:
    verdicts = "Pathogenic", "Benign", "Uncertain significance", "Likely benign"
    variations = (
        substitution(n, n * 100_000, "AG", Scv(n, verdicts[n % 4])) for n in range(1, MADE_UP_VARIATIONS + 1)
    )
    (folder / "made-up.xml").write_text(release_xml(variations))
    places = "--to", folder / "store", "--staging", folder / "staging", "--snapshots", folder / "snapshots"
    seconds(*PRODUCT, "release", folder / "made-up.xml", *places, "--yes")
    return folder / "store"


def write_cohort(variants: Path, folder: Path, rows: int, group_size: int) -> None:
    """Also the lists of every other sample, which the queries ask for, and the cohort of one row."""
    samples = [f"S{number}" for number in range(GROUPS * group_size)]
    whole = write_calls(variants, folder / "whole.vcf.gz", rows, 0.05, samples)
    (folder / "samples.txt").write_text("\n".join(samples[::2]))
    for group in range(GROUPS):
        names = samples[group * group_size : (group + 1) * group_size]
        (folder / f"group{group}.txt").write_text("\n".join(name for name in names if name in samples[::2]))
        (folder / f"cohort/group{group}").mkdir(parents=True)
        for part, chromosomes in enumerate(PARTS):
            path = folder / f"cohort/group{group}/part{part}.vcf.gz"
            bcftools("view", "-I", "-s", ",".join(names), "-r", chromosomes, "-o", path, whole)
            bcftools("index", path)
    (folder / "one-row").mkdir()
    (folder / "one-row/row.vcf").write_text(bcftools("head", "-n", 1, whole))
    for name in ("cohort", "one-row"):
        index_cohort(folder / name)


def compare(
    title: str, folder: Path, store: Path, ours: list[object], theirs: list[object], repeats: int
) -> None:
    def query(cohort: str) -> float:
        options = "--from", store, "-S", folder / "samples.txt", "-o", folder / "ours.vcf.gz", *ours
        return seconds(*PRODUCT, "cohort", "query", folder / cohort, *options)

    columns = ",".join(f"INFO/{field.name}" for field in PEER_FIELDS)
    script = "bash", "-c", SCRIPT, "script", folder, columns, *theirs
    runs = [(query("one-row"), query("cohort"), seconds(*script)) for _ in range(repeats)]
    fixed, whole, peer = map(statistics.median, zip(*runs, strict=True))
    own, other = (
        sorted(
            bcftools("query", "-f", "%CHROM %POS %REF %ALT[ %GT]\n", folder / f"{name}.vcf.gz").splitlines()
        )
        for name in ("ours", "theirs")
    )
    print(
        f"{title}, {len(own):,} rows: cohort query {whole:.2f} s, of which start-up {fixed:.2f} s; "
        f"script {peer:.2f} s; ratio {(whole - fixed) / peer:.2f} without start-up (target: at most 1)",
        flush=True,
    )
    # The script's list of sites also takes other alleles at those positions.
    if set(own) - set(other) or len(own) < 0.99 * len(other):
        sys.exit(f"The answers differ: the script has {len(other):,} rows.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", nargs="?", help=f"by default, {MADE_UP_VARIATIONS} made-up variations")
    parser.add_argument("--rows", type=int, default=500_000, help="over all chromosomes")
    parser.add_argument("--group-size", type=int, default=24, help="samples in each file")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not shutil.which("bcftools"):
        sys.exit("This needs bcftools on the PATH.")
    with scratch_folder() as folder:
        isolate(folder / "prefect")
        with prefect_server():
            store = options.store or made_up_store(folder)
            variants = open_source(store).table("variants")
            clinvar = write_clinvar(variants, folder / "clinvar.vcf.gz")
            write_cohort(variants, folder, options.rows, options.group_size)
            sites, bed = folder / "sites.tsv", folder / "regions.bed"
            sites.write_text(bcftools("query", "-i", PATHOGENIC, "-f", "%CHROM\t%POS\n", clinvar))
            bed.write_text("".join(f"{number}\t10000000\t20000000\n" for number in range(1, 23)))
            (folder / "work").mkdir()
            print(f"20 files, {options.rows:,} sites, half of {GROUPS * options.group_size} samples")
            for title, ours, theirs in (
                ("Every row", [], []),
                ("22 regions of 10 Mb", ["--bed", bed], ["-R", bed]),
                ("Pathogenic", ["--classification", "pathogenic"], ["-T", sites]),
            ):
                compare(title, folder, store, ours, theirs, options.repeats)


if __name__ == "__main__":
    main()
