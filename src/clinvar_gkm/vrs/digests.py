"""VRS 2 digests: the hash of an object's inherent members, with a nested object given by its digest."""

from binascii import b2a_base64
from hashlib import sha512

from clinvar_gkm.bundle.records import Record, encode

ID_PREFIXES = {
    "location": "ga4gh:SL.",
    "allele": "ga4gh:VA.",
    "copyNumberCount": "ga4gh:CN.",
    "copyNumberChange": "ga4gh:CX.",
}
_URL_SAFE = bytes.maketrans(b"+/", b"-_")


def sha512t24u(data: bytes) -> str:
    return b2a_base64(sha512(data).digest()[:24], newline=False).translate(_URL_SAFE).decode()


def location_digest(location: Record, refget: str) -> str:
    reference = {"refgetAccession": refget, "type": "SequenceReference"}
    start, end = location["start"], location["end"]
    return sha512t24u(
        encode({"end": end, "sequenceReference": reference, "start": start, "type": location["type"]})
    )


def variation_digest(variation: Record, location: str) -> str:
    """The digest of an allele or copy number whose location has the digest `location`."""
    inherent = {"location": location, "type": variation["type"]}
    if state := variation.get("state"):
        if state["type"] == "ReferenceLengthExpression":
            state = {name: state[name] for name in ("length", "repeatSubunitLength", "type")}
        inherent["state"] = state
    else:
        inherent |= {name: variation[name] for name in ("copies", "copyChange") if name in variation}
    return sha512t24u(encode(inherent))
