"""The typed columns of the `variation` table, from which `variants` is made."""

from typing import Any

import pyarrow as pa

from clinvar_gkm.bundle.records import Record, extension_values, pointer_target
from clinvar_gkm.transform.cross_references import DBSNP
from clinvar_gkm.vocabulary import CLINICAL_IMPACT, GERMLINE, ONCOGENICITY

_TEXT, _INTEGER, _STARS = pa.string(), pa.int64(), pa.int8()
_TEXTS = pa.list_(_TEXT)
# The prefix of each kind's three columns.
KIND_PREFIXES = {GERMLINE: "germline", ONCOGENICITY: "oncogenicity", CLINICAL_IMPACT: "clinical_impact"}
PLACEMENT_FIELDS = {
    "chrom": _TEXT,
    "start": _INTEGER,
    "stop": _INTEGER,
    "pos": _INTEGER,
    "ref": _TEXT,
    "alt": _TEXT,
}
PLACEMENTS = pa.list_(pa.struct({"assembly": _TEXT, **PLACEMENT_FIELDS}))
_RCV_FIELDS = dict.fromkeys(
    ("rcv", "condition", "kind", "classification", "review_status", "assertion_type", "significance"), _TEXT
)
_RCV_MEMBERS = (
    "accession",
    "condition",
    "kind",
    "description",
    "reviewStatus",
    "assertionType",
    "significance",
    "stars",
)
_UNCLASSIFIED = None, None, None

VARIATION_COLUMNS = {
    "variation_id": _INTEGER,
    "name": _TEXT,
    "variation_type": _TEXT,
    "member_section": _TEXT,
    "member": _TEXT,
    "genes": _TEXTS,
    "rsids": _TEXTS,
    "hgvs": _TEXTS,
    "consequences": _TEXTS,
    "placements": PLACEMENTS,
    "member_variation_ids": pa.list_(_INTEGER),
    "replaces": _TEXTS,
    "rcv_classifications": pa.list_(pa.struct({**_RCV_FIELDS, "stars": _STARS})),
    **{
        f"{prefix}_{name}": column_type
        for prefix in KIND_PREFIXES.values()
        for name, column_type in (("classification", _TEXT), ("review_status", _TEXT), ("stars", _STARS))
    },
}


def variation_row(record: Record) -> tuple[Any, ...]:
    extensions, mappings = extension_values(record), record["mappings"]
    hgvs = extensions.get("clinvarHgvsList", ())
    classified = {
        item["kind"]: (item.get("description"), item.get("reviewStatus"), item.get("stars"))
        for item in extensions.get("clinvarClassifications", ())
    }
    return (
        int(mappings[0]["coding"]["code"]),
        record["name"],
        extensions.get("clinvarVariationType"),
        *(pointer_target(record["members"][0]) if "members" in record else (None, None)),
        list({pointer_target(item["gene"])[1]: None for item in extensions.get("clinvarGeneList", ())}),
        [f"rs{each['coding']['code']}" for each in mappings if each["coding"]["system"] == DBSNP.name],
        _expressions(hgvs),
        _consequences(hgvs),
        [*map(_placement, extensions.get("clinvarLocations", ()))],
        [*map(int, extensions.get("clinvarMemberVariations", ()))],
        extensions.get("clinvarReplaces", []),
        [tuple(map(item.get, _RCV_MEMBERS)) for item in extensions.get("clinvarRcvClassifications", ())],
        *classified.get(GERMLINE, _UNCLASSIFIED),
        *classified.get(ONCOGENICITY, _UNCLASSIFIED),
        *classified.get(CLINICAL_IMPACT, _UNCLASSIFIED),
    )


def _expressions(items: list[Record]) -> list[str]:
    nucleotide = [item["nucleotideExpression"]["value"] for item in items]
    return nucleotide + [item["proteinExpression"]["value"] for item in items if "proteinExpression" in item]


def _consequences(items: list[Record]) -> list[str]:
    """Those on the MANE Select transcript; without one, those on any."""
    having = [item for item in items if "molecularConsequence" in item]
    chosen = [item for item in having if "maneSelect" in item] or having
    return sorted(
        {each.get("name", each["code"]) for item in chosen for each in item["molecularConsequence"]}
    )


def _placement(item: Record) -> tuple[Any, ...]:
    # Where the ends are uncertain, the widest that is known.
    start = item.get("start") or item.get("outerStart") or item.get("innerStart")
    stop = item.get("stop") or item.get("outerStop") or item.get("innerStop")
    vcf = item.get("positionVCF"), item.get("referenceAlleleVCF"), item.get("alternateAlleleVCF")
    return item.get("assembly"), item.get("chromosome"), start, stop, *vcf
