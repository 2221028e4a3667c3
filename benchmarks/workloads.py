"""The benchmark's inputs. All are synthetic."""

import re
import subprocess
import sys
from pathlib import Path

from isal import igzip

from clinvar_gkm.building.xml_file import VCV, XmlFile
from clinvar_gkm.sample.model import Scv, Trait, release_xml
from clinvar_gkm.sample.weeks import substitution

_VERSION = re.compile(rb'(?<=\sVersion=")\d+')
_CLASSIFICATION = re.compile(rb">(?:Pathogenic|Likely pathogenic|Uncertain significance)<")
_SCVS_IN_3_MB, _CONDITIONS = 1800, 150


def scaled_weeks(generator: Path, folder: Path, variations: int, seed: int, weeks: int = 2) -> list[Path]:
    paths = [folder / f"{variations}-{seed}-week{week}.xml.gz" for week in range(weeks)]
    options = {
        path: ["--week", str(week), "--seed", str(seed)]
        for week, path in enumerate(paths)
        if not path.exists()
    }
    running = {
        path: subprocess.Popen([sys.executable, generator, str(variations), f"{path}.part", *given])
        for path, given in options.items()
    }
    for path, process in running.items():
        if process.wait():
            sys.exit(f"{generator} failed.")
        Path(f"{path}.part").rename(path)
    return paths


def bad_week(previous: Path, path: Path) -> Path:
    """The week after `previous`, with every third variation reclassified and at new versions throughout."""
    source, number = XmlFile(previous, VCV), 0
    with igzip.open(path, "wb", compresslevel=1) as out:
        out.write(b'<ClinVarVariationRelease ReleaseDate="2026-01-18">')
        for chunk in source.chunks():
            for _, record in chunk.records():
                number += 1
                if number % 3 == 0:
                    record = _VERSION.sub(lambda found: b"%d" % (int(found[0]) + 1), record)
                    record = _CLASSIFICATION.sub(b">Likely benign<", record)
                out.write(record)
        out.write(b"</ClinVarVariationRelease>")
    return path


def large_records(path: Path, records: int) -> Path:
    """Records of 3 MB, the size of ClinVar's largest."""
    traits = [(Trait(900000 + n, f"Made-up condition {n}", f"CN9{n:05}"),) for n in range(_CONDITIONS)]

    def scvs(record: int) -> list[Scv]:
        return [
            Scv(
                record * _SCVS_IN_3_MB + n,
                submitter=(n + 1, f"Made-up Laboratory {n}"),
                traits=traits[n % _CONDITIONS],
            )
            for n in range(_SCVS_IN_3_MB)
        ]

    path.write_text(release_xml(substitution(n, 1000 + n, "CT", *scvs(n)) for n in range(1, records + 1)))
    return path


def one_record(path: Path, release: str = "2026-01-04") -> Path:
    path.write_text(release_xml([substitution(1, 1000, "CT", Scv(1))], release))
    return path
