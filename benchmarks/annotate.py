"""`annotate` against `bcftools annotate` with the same data: `python -m benchmarks.annotate STORE`.

The VCF is synthetic: one sample, some of the store's own sites, and made-up ones between them.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from clinvar_gkm.files import scratch_folder
from clinvar_gkm.mirror.source import open_source
from clinvar_gkm.tables.parquet import sql_connection
from clinvar_gkm.vcf.assemblies import GRCH38, sequences_of
from clinvar_gkm.vcf.fields import OF_VARIATIONS, info_text

MOST_RATIO = 1.2
PEER_FIELDS = OF_VARIATIONS[:4]
COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"
SITES = """
    SELECT grch38_chrom AS chrom, grch38_pos AS pos, grch38_ref AS ref, grch38_alt AS alt,
        variation_id, germline_classification, germline_stars, vrs_id
    FROM variants WHERE grch38_chrom IN (SELECT chrom FROM lengths) AND grch38_alt != grch38_ref
"""


def header(*lines: str) -> str:
    contigs = (f"##contig=<ID={name},length={each.length}>" for name, each in sequences_of(GRCH38).items())
    return "\n".join(["##fileformat=VCFv4.2", *contigs, *lines, ""])


def write_rows(variants: Path, query: str, head: str, path: Path) -> Path:
    """A bgzip file of `head` and the query's lines. The query can read `sites` and `lengths`."""
    text = path.with_suffix("")
    with sql_connection(path.parent) as sql, text.open("w") as file:
        sql.read_parquet(str(variants)).create_view("variants")
        lengths = [(name, each.length) for name, each in sequences_of(GRCH38).items() if name != "MT"]
        sql.execute(f"CREATE TABLE lengths(chrom, length) AS VALUES {', '.join(map(str, lengths))}")
        sql.execute(f"CREATE VIEW sites AS {SITES}")
        texts = sql.sql("SELECT DISTINCT germline_classification FROM sites WHERE germline_stars >= 0")
        sql.execute("CREATE TABLE escaped(germline_classification TEXT, class TEXT)")
        sql.executemany("INSERT INTO escaped VALUES (?, ?)", [(t, info_text(t)) for (t,) in texts.fetchall()])
        file.write(head)
        for batch in sql.sql(query).to_arrow_reader(1 << 16):
            file.write("\n".join(batch[0].to_pylist()) + "\n")
    subprocess.run(["bcftools", "view", "--no-version", "-Oz", "-o", path, text], check=True)
    subprocess.run(["bcftools", "index", path], check=True)
    text.unlink()
    return path


def write_clinvar(variants: Path, path: Path) -> Path:
    """The same data as a VCF, for bcftools."""
    query = """
        SELECT concat_ws(chr(9), chrom, pos, '.', ref, alt, '.', '.', concat_ws(';',
            'CLINVAR_ID=' || variation_id, 'CLINVAR_CLASS=' || class,
            'CLINVAR_STARS=' || germline_stars, 'CLINVAR_VRS=' || vrs_id))
        FROM sites LEFT JOIN escaped USING (germline_classification) ORDER BY chrom, pos, ref, alt
    """
    return write_rows(
        variants, query, header(*(f.declaration().decode() for f in PEER_FIELDS), COLUMNS), path
    )


def write_calls(variants: Path, path: Path, rows: int, known: float, samples: Sequence[str]) -> Path:
    """Of the made-up rows, one in seven is an indel."""
    calls = ", ".join(
        f"['0/0', '0/0', '0/1', '1/1'][1 + (hash(pos, {n}) % 4)::INT] || ':' || (hash({n}, pos) % 40)"
        for n in range(len(samples))
    )
    query = f"""
        WITH known AS MATERIALIZED (
            SELECT DISTINCT chrom, pos, ref, alt FROM sites ORDER BY hash(pos, alt) LIMIT {int(rows * known)}
        ), made_up AS (
            SELECT chrom, 1 + (hash(n) % length)::BIGINT AS pos,
                ['A', 'C', 'G', 'T', 'A', 'C', 'GT'][1 + n % 7] AS ref,
                ['G', 'T', 'A', 'C', 'C', 'A', 'G'][1 + n % 7] AS alt
            FROM range({rows}) AS numbers(n) JOIN lengths ON chrom = (1 + n % 22)::TEXT
            WHERE n >= (SELECT count(*) FROM known)
        )
        SELECT concat_ws(chr(9), chrom, pos, '.', ref, alt, 50, 'PASS', 'MQ=60', 'GT:DP', {calls})
        FROM (FROM known UNION ALL FROM made_up) ORDER BY chrom, pos, ref, alt
    """
    head = header(
        '##INFO=<ID=MQ,Number=1,Type=Integer,Description="Mapping quality">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">',
        "\t".join([COLUMNS, "FORMAT", *samples]),
    )
    return write_rows(variants, query, head, path)


def seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def _annotated_sites(path: Path) -> set[str]:
    command = ["bcftools", "query", "-i", 'CLINVAR_ID!="."', "-f", "%CHROM %POS %REF %ALT\n", str(path)]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--known", type=float, default=0.1, help="the share of rows that are in ClinVar")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not shutil.which("bcftools"):
        sys.exit("This needs bcftools on the PATH.")
    variants = open_source(options.store).table("variants")
    with scratch_folder() as folder:
        clinvar = write_clinvar(variants, folder / "clinvar.vcf.gz")
        calls = write_calls(variants, folder / "calls.vcf.gz", options.rows, options.known, ["sample"])
        columns = ",".join(f"INFO/{field.name}" for field in PEER_FIELDS)
        for suffix in (".vcf", ".vcf.gz"):
            ours, theirs = folder / f"ours{suffix}", folder / f"theirs{suffix}"
            product = sys.executable, "-m", "clinvar_gkm", "annotate", calls, "--from", options.store
            peer = "bcftools", "annotate", "-a", clinvar, "-c", columns, calls
            runs = [
                (seconds(*product, "-o", ours), seconds(*peer, "-o", theirs)) for _ in range(options.repeats)
            ]
            own, other = map(statistics.median, zip(*runs, strict=True))
            print(
                f"{options.rows:,} rows to {suffix}: annotate {own:.2f} s, bcftools annotate {other:.2f} s, "
                f"ratio {own / other:.2f} (target: at most {MOST_RATIO})"
            )
        found, expected = _annotated_sites(ours), _annotated_sites(theirs)
        print(f"Rows annotated: {len(found):,}; by bcftools {len(expected):,}")
        if missed := expected - found:
            sys.exit(f"annotate missed {len(missed):,} rows, such as {min(missed)}.")


if __name__ == "__main__":
    main()
