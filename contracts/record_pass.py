"""The gate's one pass over every record. Each is parsed once, for all the checks that need it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from operator import lt
from pathlib import Path
from typing import NamedTuple

import orjson
from clinvar_gkm.contracts import record_rules
from clinvar_gkm.contracts.examples import Examples, Features, note_examples
from clinvar_gkm.contracts.gate_report import MOST_PROBLEMS_SHOWN
from clinvar_gkm.contracts.references import PointerHashes
from clinvar_gkm.contracts.schema import section_validator
from clinvar_gkm.contracts.table_checks import TableRows

from clinvar_gkm.bundle.blocks import Block, BundleError
from clinvar_gkm.bundle.reader import Bundle, batched, text_size
from clinvar_gkm.bundle.records import KEY_PATTERN, LINE_SEPARATOR, Record, encode, split_lines
from clinvar_gkm.progress import progress
from clinvar_gkm.tables.columns import SECTION_COLUMNS, Row
from clinvar_gkm.tables.sections import section_batch, table_path
from clinvar_gkm.workers import Workers

_JOB_BYTES = 1 << 26
# Of JSON. Parsed, it is eight times as large, and should stay in the processor's cache for all the checks.
_BYTES_IN_STEP = 1 << 14
_NOT_COMPARED = "cannot be compared with its table, because records are invalid"
_KEYS = re.compile(KEY_PATTERN)


class PassJob(NamedTuple):
    section: str
    blocks: list[Block]
    first_row: int
    # The first key after these blocks.
    next_key: bytes | None
    table: Path | None
    hashes: Path


@dataclass
class PassResult:
    # By check.
    problems: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    examples: Examples = field(default_factory=dict)

    def report(self, check: str, section: str, problems: list[str]) -> None:
        if problems and len(self.problems[check]) <= MOST_PROBLEMS_SHOWN:
            self.problems[check] += [
                f"{section} {problem}" for problem in problems[: MOST_PROBLEMS_SHOWN + 1]
            ]


@dataclass
class _Checked:
    """A block's records. Unless they are valid, the other members are incomplete."""

    valid: bool = True
    rows: list[Row] = field(default_factory=list)
    features: Features = field(default_factory=Features)


class _Unreadable(Exception):
    """Why a block's lines are not records."""


def pass_jobs(bundle: Bundle, tables: Path | None, scratch: Path) -> list[PassJob]:
    scratch.mkdir()
    jobs: list[PassJob] = []
    for section, blocks in bundle.sections.items():
        row, done = 0, 0
        for batch in batched(blocks, _JOB_BYTES):
            done += len(batch)
            next_key = blocks[done].first_key if done < len(blocks) else None
            jobs.append(
                PassJob(
                    section,
                    batch,
                    row,
                    next_key,
                    tables and table_path(tables, section),
                    scratch / str(len(jobs)),
                )
            )
            row += sum(block.records for block in batch)
    return jobs


def check_records(jobs: list[PassJob], workers: Workers) -> PassResult:
    total = PassResult()
    with progress("Checking records", sum(text_size(job.blocks) for job in jobs)) as advance:
        for job, result in zip(jobs, workers.map(_check_blocks, jobs, ahead=4), strict=True):
            for check, problems in result.problems.items():
                total.problems[check] += problems
            total.examples = result.examples | total.examples
            advance(text_size(job.blocks))
    return total


def _check_blocks(job: PassJob) -> PassResult:
    result, hashes = PassResult(), PointerHashes()
    table = TableRows(job.table, job.first_row) if job.table else None
    next_keys = [*(block.first_key for block in job.blocks[1:]), job.next_key]
    for block, next_key in zip(job.blocks, next_keys, strict=True):
        try:
            text = block.text()
            keys, texts = _split(block, text, next_key, result)
            checked = _check_records(job.section, keys, texts, table is not None, result)
        except (BundleError, _Unreadable) as error:
            result.report(
                "layout", job.section, [f"after {block.first_key.decode(errors='replace')}: {error}"]
            )
            result.report("schema", job.section, ["has records that cannot be read"])
            checked = _Checked(valid=False)
        else:
            hashes.add(job.section, keys, text)
        if checked.valid and "layout" not in result.problems:
            note_examples(job.section, checked.features, keys, texts, text, result.examples)
        if table and (
            problem := table.differs_from(section_batch(job.section, keys, texts, checked.rows))
            if checked.valid
            else _NOT_COMPARED
        ):
            result.report("tables", job.section, [problem])
            table = None
    hashes.save(job.hashes)
    return result


def _split(
    block: Block, text: bytes, next_key: bytes | None, result: PassResult
) -> tuple[list[bytes], list[bytes]]:
    """The keys and the records' JSON. Checks the line layout and the order of keys."""
    lines = block.lines_in(text)
    keys, texts = split_lines(lines)
    laid_out = LINE_SEPARATOR.join(lines) == text and all(map(bytes.startswith, lines, repeat(b'    "')))
    if not (laid_out and all(keys) and _KEYS.fullmatch(b"".join(keys))):
        raise _Unreadable("a line is not an indented key and a record")
    ordered = [*keys, next_key] if next_key else keys
    if not all(map(lt, ordered, ordered[1:])):
        faults = [
            f"{b.decode(errors='replace')} is {'a duplicate' if a == b else 'out of order'}"
            for a, b in pairwise(ordered)
            if a >= b
        ]
        result.report("layout", block.section, faults)
    return keys, texts


def _check_records(
    section: str, keys: list[bytes], texts: list[bytes], with_rows: bool, result: PassResult
) -> _Checked:
    checked = _Checked()
    step = max(_BYTES_IN_STEP * len(texts) // sum(map(len, texts), 1), 1)
    for start in range(0, len(texts), step):
        records = _parse(section, keys[start : start + step], texts[start : start + step], result)
        checked.valid &= _fit_the_schema(section, records, result)
        if checked.valid:
            checked.features.add(section, records.values())
            if with_rows:
                checked.rows += map(SECTION_COLUMNS[section].row, records.values())
    return checked


def _parse(section: str, keys: list[bytes], texts: list[bytes], result: PassResult) -> dict[str, Record]:
    """Also checks that each record is written the one right way."""
    try:
        names, records = [*map(bytes.decode, keys)], [*map(orjson.loads, texts)]
    except ValueError as error:
        raise _Unreadable(error) from None
    if set(map(type, records)) != {dict}:
        raise _Unreadable("a record is not an object")
    if encode(records) != b"[%b]" % b",".join(texts):
        loose = [
            name for name, text, record in zip(names, texts, records, strict=True) if encode(record) != text
        ]
        result.report(
            "layout", section, [f"{key}: not compact JSON with sorted, distinct members" for key in loose]
        )
    by_key = dict(zip(names, records, strict=True))
    if len(by_key) < len(records):
        raise _Unreadable("a key is a duplicate")
    return by_key


def _fit_the_schema(section: str, records: dict[str, Record], result: PassResult) -> bool:
    result.report("layout", section, record_rules.id_problems(section, records))
    if section_validator(section).is_valid(records):
        result.report("references", section, [*record_rules.digest_problems(section, records)])
        return True
    # The schema allows no empty value and no ill-formed pointer, so only now are those looked for.
    for key, record in records.items():
        if problems := [*record_rules.schema_problems(section, key, record)]:
            result.report("schema", section, problems)
            result.report("layout", section, [*record_rules.empty_value_problems(key, record)])
            result.report("references", section, [*record_rules.pointer_form_problems(key, record)])
    return False
