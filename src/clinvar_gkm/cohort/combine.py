"""Concatenating the subsets of each group of samples, and merging the groups."""

from pathlib import Path

from clinvar_gkm.cohort.bcftools import Bcftools
from clinvar_gkm.cohort.query import LAST_POSITION
from clinvar_gkm.workers import Workers

# bcftools opens all of its inputs at once, and macOS allows a process 256 files.
MOST_INPUTS = 200
_OPTIONS = {
    "concat": ["--allow-overlaps"],
    # Rows with other alleles stay rows of their own, and INFO values are not added up.
    "merge": ["--merge", "none", "--info-rules", "-"],
}


def combine(
    groups: list[list[Path]], contig_rows: dict[str, int], bcftools: Bcftools, threads: Workers, folder: Path
) -> list[Path]:
    """Makes one VCF from indexed BCF files, in parts that have one header and follow one another.

    `contig_rows` has the contigs in their order, with about how many rows each has.
    """

    def run(command: str, inputs: list[Path], *output: object) -> None:
        bcftools.run("The files cannot be combined", command, *_OPTIONS[command], *output, *inputs)

    def reduced(command: str, inputs: list[Path], most: int) -> list[Path]:
        while len(inputs) > most:
            batches = [inputs[start : start + MOST_INPUTS] for start in range(0, len(inputs), MOST_INPUTS)]
            inputs = [each[0].with_suffix(".more.bcf") if len(each) > 1 else each[0] for each in batches]
            for batch, output in zip(batches, inputs, strict=True):
                if len(batch) > 1:
                    run(command, batch, "-Ob1", "--write-index", "-o", output)
        return inputs

    command, inputs = "concat", groups[0]
    if len(groups) > 1:
        command, inputs = "merge", [*threads.map_uneven(lambda group: reduced("concat", group, 1)[0], groups)]
    inputs = reduced(command, inputs, MOST_INPUTS)

    def write_part(job: tuple[int, list[str]]) -> Path:
        order, part = folder / f"part-{job[0]}.tsv", folder / f"part-{job[0]}.vcf.gz"
        order.write_text("".join(f"{name}\t1\t{LAST_POSITION}\n" for name in job[1]))
        run(command, inputs, "--regions-file", order, "-Oz1", "-o", part)
        return part

    return [*threads.map_uneven(write_part, [*_shares(contig_rows, threads.count).items()])]


def _shares(contig_rows: dict[str, int], count: int) -> dict[int, list[str]]:
    shares: dict[int, list[str]] = {}
    before, total = 0, sum(contig_rows.values()) + 1
    for name, rows in contig_rows.items():
        shares.setdefault((before + rows // 2) * count // total, []).append(name)
        before += rows
    return shares
