"""The gate's one pass over every record. Each is parsed once, for all the checks that need it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain, pairwise, repeat
from operator import lt
from pathlib import Path
from typing import NamedTuple

import orjson
from clinvar_gkm.contracts import record_rules
from clinvar_gkm.contracts.gate_report import MOST_PROBLEMS_SHOWN
from clinvar_gkm.contracts.references import PointerHashes
from clinvar_gkm.contracts.schema import section_validator
from clinvar_gkm.contracts.table_checks import TableRows

from clinvar_gkm.bundle.blocks import Block, BundleError
from clinvar_gkm.bundle.reader import Bundle, batched, text_size
from clinvar_gkm.bundle.records import KEY_PATTERN, LINE_SEPARATOR, Record, encode, pointer, split_lines
from clinvar_gkm.progress import progress
from clinvar_gkm.tables.sections import section_batch, table_path
from clinvar_gkm.workers import Workers

_JOB_BYTES = 1 << 26
_NOT_COMPARED = "cannot be compared with its table, because records are invalid"
_KEYS = re.compile(KEY_PATTERN)
_EXTENSION_NAME = re.compile(rb'\{"name":"(\w+)","value":')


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
    # For each type, member and extension that occurs, a pointer to a record that has it.
    examples: dict[tuple[str, str], str] = field(default_factory=dict)

    def report(self, check: str, section: str, problems: list[str]) -> None:
        if problems and len(self.problems[check]) <= MOST_PROBLEMS_SHOWN:
            self.problems[check] += [
                f"{section} {problem}" for problem in problems[: MOST_PROBLEMS_SHOWN + 1]
            ]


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
    rows = TableRows(job.table, job.first_row) if job.table else None
    next_keys = [*(block.first_key for block in job.blocks[1:]), job.next_key]
    for block, next_key in zip(job.blocks, next_keys, strict=True):
        try:
            text = block.text()
            keys, texts, records = _parse(block, text, next_key, result)
        except (BundleError, ValueError) as error:
            result.report(
                "layout", job.section, [f"after {block.first_key.decode(errors='replace')}: {error}"]
            )
            result.report("schema", job.section, ["has records that cannot be read"])
            valid = False
        else:
            hashes.add(job.section, keys, text)
            valid = _check_records(
                job.section, dict(zip(map(bytes.decode, keys), records, strict=True)), result
            )
        if valid and "layout" not in result.problems:
            _note_examples(job.section, keys, texts, records, text, result)
        if rows and (
            problem := rows.differs_from(section_batch(job.section, keys, texts, records))
            if valid
            else _NOT_COMPARED
        ):
            result.report("tables", job.section, [problem])
            rows = None
    hashes.save(job.hashes)
    return result


def _parse(
    block: Block, text: bytes, next_key: bytes | None, result: PassResult
) -> tuple[list[bytes], list[bytes], list[Record]]:
    """Also checks the line layout, the order of keys, and that each record is written the one right way."""
    lines = block.lines_in(text)
    keys, texts = split_lines(lines)
    laid_out = LINE_SEPARATOR.join(lines) == text and all(map(bytes.startswith, lines, repeat(b'    "')))
    if not (laid_out and all(keys) and _KEYS.fullmatch(b"".join(keys))):
        raise ValueError("a line is not an indented key and a record")
    records = [*map(orjson.loads, texts)]
    if set(map(type, records)) != {dict}:
        raise ValueError("a record is not an object")
    ordered = [*keys, next_key] if next_key else keys
    if not all(map(lt, ordered, ordered[1:])):
        faults = [
            f"{b.decode()} is {'a duplicate' if a == b else 'out of order'}"
            for a, b in pairwise(ordered)
            if a >= b
        ]
        result.report("layout", block.section, faults)
    if encode(records) != b"[%b]" % b",".join(texts):
        loose = [
            key.decode()
            for key, each, record in zip(keys, texts, records, strict=True)
            if encode(record) != each
        ]
        result.report(
            "layout",
            block.section,
            [f"{key}: not compact JSON with sorted, distinct members" for key in loose],
        )
    return keys, texts, records


def _check_records(section: str, records: dict[str, Record], result: PassResult) -> bool:
    """Returns whether they fit the schema."""
    result.report("layout", section, [*record_rules.id_problems(section, records)])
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


def _note_examples(
    section: str,
    keys: list[bytes],
    texts: list[bytes],
    records: list[Record],
    text: bytes,
    result: PassResult,
) -> None:
    types = {record["type"] for record in records}
    if section in ("allele", "variation"):
        types.update(
            part["type"] for each in records for part in each.get("constraints") or [each.get("state", each)]
        )
    features = {
        *(f'"type":"{name}"' for name in types),
        *(f'"{name}":' for name in set(chain.from_iterable(records))),
        *(f'"name":"{name.decode()}"' for name in set(_EXTENSION_NAME.findall(text))),
    }
    for feature in features:
        if (section, feature) not in result.examples:
            _, key = min(
                (len(each), key) for key, each in zip(keys, texts, strict=True) if feature.encode() in each
            )
            result.examples[section, feature] = pointer(section, key.decode())
