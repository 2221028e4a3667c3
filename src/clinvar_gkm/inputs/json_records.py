"""Records in JSON documents and JSON Lines, picked out with JMESPath."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import jmespath
import orjson

from clinvar_gkm.compressed import open_compressed
from clinvar_gkm.errors import ClinvarGkmError

# A document is parsed whole, and takes several times its size in memory.
LARGEST_DOCUMENT = 256 << 20


def parse_json(data: bytes, source: object) -> Any:
    try:
        return orjson.loads(data.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise ClinvarGkmError(f"{source} is not valid JSON: {error}") from None


def pick(expression: str, document: Any, source: object) -> Any:
    try:
        return jmespath.search(expression, document)
    except jmespath.exceptions.JMESPathError as error:
        raise ClinvarGkmError(f"{source}: {expression!r} cannot be applied: {error}") from None


def records_at(expression: str, document: Any, source: object) -> list[Any]:
    records = pick(expression, document, source)
    if not isinstance(records, list):
        members = f" Its members are: {', '.join(list(document)[:10])}." if isinstance(document, dict) else ""
        raise ClinvarGkmError(f"{source} has no list of records at {expression!r}.{members}")
    return records


def read_documents(path: Path) -> Iterator[Any]:
    """A JSON file's one document, or each line's if the first line is a whole document."""
    with open_compressed(path) as (file, _):
        data = file.readline(LARGEST_DOCUMENT + 1)
        try:
            first = parse_json(data, path)
        except ClinvarGkmError:
            data += file.read(LARGEST_DOCUMENT + 1 - len(data))
            if len(data) > LARGEST_DOCUMENT:
                raise ClinvarGkmError(
                    f"{path} passes the limit of {LARGEST_DOCUMENT >> 20} MB for one JSON document."
                ) from None
            yield parse_json(data, path)
            return
        yield first
        for number, line in enumerate(file, 2):
            if line.strip():
                yield parse_json(line, f"{path}, line {number},")


def write_json_lines(records: Iterable[Any], target: Path) -> int:
    count = 0
    with target.open("wb") as file:
        for record in records:
            file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
            count += 1
    return count
