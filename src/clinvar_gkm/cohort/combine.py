"""Concatenating the subsets of each group of samples, and merging the groups."""

from pathlib import Path

from clinvar_gkm.cohort.bcftools import Bcftools
from clinvar_gkm.cohort.query import LAST_POSITION

# bcftools opens all of its inputs at once, and macOS allows a process 256 files.
MOST_INPUTS = 200
_OPTIONS = {
    "concat": ["--allow-overlaps"],
    # Rows with other alleles stay rows of their own, and INFO values are not added up.
    "merge": ["--merge", "none", "--info-rules", "-"],
}


def combine(groups: list[list[Path]], contigs: list[str], bcftools: Bcftools, folder: Path) -> Path:
    """One VCF from indexed BCF files, with its contigs in the given order."""
    order, result = folder / "order.tsv", folder / "combined.vcf.gz"
    order.write_text("".join(f"{name}\t1\t{LAST_POSITION}\n" for name in contigs))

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
        command, inputs = "merge", [reduced("concat", group, 1)[0] for group in groups]
    run(command, reduced(command, inputs, MOST_INPUTS), "--regions-file", order, "-Oz1", "-o", result)
    return result
