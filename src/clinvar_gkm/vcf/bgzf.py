"""Writing BGZF (SAM specification, section 4.1) with isal, from any thread. pysam's writer is far slower."""

import struct

from isal import isal_zlib

_BLOCK_BYTES = 0xFF00
_START = bytes.fromhex("1f8b08040000000000ff060042430200")
END = _START + bytes.fromhex("1b0003000000000000000000")


def blocks(data: bytes | memoryview) -> bytes:
    """Any number of these, then END, make a file."""
    parts: list[bytes] = []
    for start in range(0, len(data), _BLOCK_BYTES):
        text = data[start : start + _BLOCK_BYTES]
        body = isal_zlib.compress(text, 2, wbits=-15) + struct.pack("<II", isal_zlib.crc32(text), len(text))
        # The size of the whole block, less one.
        parts += _START, struct.pack("<H", len(_START) + len(body) + 1), body
    return b"".join(parts)
