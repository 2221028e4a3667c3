"""Records in upstream's schema 1.2.0, whose profiles are closed and whose condition keys are numbers."""

import re
from collections.abc import Iterable, Iterator

from clinvar_gkm.bundle.reader import Bundle
from clinvar_gkm.bundle.records import key_of, line_of, record_of, without_empty
from clinvar_gkm.bundle.writer import BundleWriter
from clinvar_gkm.progress import progress

FURTHER_EXTENSIONS = {
    "variation": {
        "clinvarClassifications",
        "clinvarLocations",
        "clinvarMemberVariations",
        "clinvarRcvClassifications",
        "clinvarReplaces",
    },
    "scv": {"clinvarContributes", "clinvarRcvMembership", "clinvarSomaticAssertion"},
}
# The key of a condition that ClinVar names without giving it a Trait ID.
_LISTED = b"clinvar.trait:listed-"
_LISTED_KEY = re.compile(re.escape(_LISTED) + b"([0-9a-f]{32})")


def plain_lines(section: str, lines: Iterable[bytes]) -> Iterator[bytes]:
    """Sorted lines of a section, without what upstream's schema has no place for."""
    made = (_LISTED_KEY.sub(_numbered, _without_further(section, line)) for line in lines)
    return iter(sorted(made)) if section == "condition" else made


def write_all_plain(writer: BundleWriter, bundle: Bundle) -> None:
    with progress("Writing the plain bundle", bundle.text_size()) as advance:
        for section, blocks in bundle.sections.items():
            if section == "condition":  # new keys change the order, and the section is small
                lines = (line for block in blocks for line in block.lines())
                writer.add_lines(section, list(plain_lines(section, lines)))
                continue
            for block in blocks:
                if section in FURTHER_EXTENSIONS or _LISTED in block.text():
                    writer.add_lines(section, list(plain_lines(section, block.lines())))
                else:
                    writer.add_block(block)
                advance(block.text_size)


def _numbered(key: re.Match[bytes]) -> bytes:
    """18 digits, which fit an int64 and are far beyond ClinVar's own Trait IDs."""
    return b"clinvar.trait:9%017d" % (int(key[1], 16) % 10**17)


def _without_further(section: str, line: bytes) -> bytes:
    if not (further := FURTHER_EXTENSIONS.get(section)):
        return line
    record = record_of(line)
    kept = [each for each in record.get("extensions", ()) if each["name"] not in further]
    return line_of(key_of(line).decode(), without_empty(record | {"extensions": kept}))
