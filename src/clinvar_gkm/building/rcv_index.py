"""SCV-to-RCV membership from ClinVar's RCV XML, which is scanned for accessions and never parsed."""

import re
from array import array
from bisect import bisect_left
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clinvar_gkm.building.xml_file import XmlFile, unquoted
from clinvar_gkm.contracts.checks import Check
from clinvar_gkm.progress import progress

# In each ClinVarSet the RCV's accession comes first, then those of its SCVs.
_ACCESSION = re.compile(rb"""<ClinVarAccession\s(?:[^>]*?\s)?Acc\s*=\s*["']([RS])CV([0-9]{9})""")


def write_rcv_index(source: XmlFile, path: Path) -> None:
    """Save two rows: SCV numbers in order, and the RCV number of each."""
    scvs, rcvs, current = array("I"), array("I"), 0
    with progress("Reading the RCV XML", source.path.stat().st_size) as advance:
        for chunk in source.chunks(advance):
            found = (_ACCESSION.findall(chunk.data, *span) for span in unquoted(chunk.data))
            for kind, number in chain.from_iterable(found):
                if kind == b"R":
                    current = int(number)
                else:
                    scvs.append(int(number))
                    rcvs.append(current)
    if not scvs:
        raise Check.MALFORMED_XML.broken(f"{source.path} has no ClinVarAccession of an SCV in its records.")
    pairs = np.unique(np.asarray(scvs, np.uint64) << np.uint64(32) | np.asarray(rcvs, np.uint64))
    table = np.stack([pairs >> np.uint64(32), pairs]).astype(np.uint32)
    if len(repeated := table[0, 1:][table[0, 1:] == table[0, :-1]]):
        raise Check.DUPLICATE_SCV.broken(f"{source.path} puts SCV{repeated[0]:09} in two RCVs.")
    np.save(path, table)


class RcvIndex:
    """Mapped into memory, so that all workers on a machine share one copy."""

    def __init__(self, path: Path) -> None:
        table = np.load(path, mmap_mode="r")
        self.scvs: NDArray[np.uint32] = table[0]
        self._scvs, self._rcvs = memoryview(table[0]), memoryview(table[1])

    def rcv_of(self, scv: int) -> str | None:
        place = bisect_left(self._scvs, scv)
        return f"RCV{self._rcvs[place]:09}" if place < len(self._scvs) and self._scvs[place] == scv else None
