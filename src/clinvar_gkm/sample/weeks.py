"""The demo's two weekly releases."""

from dataclasses import replace
from pathlib import Path

from clinvar_gkm.sample.model import Place, Scv, Trait, Variation, release_xml
from clinvar_gkm.vocabulary import CLINICAL_IMPACT, CONFLICTS, GERMLINE, NO_CONFLICTS, ONCOGENICITY

_LABORATORY_B = 900002, "Made-up Laboratory B"
_TUMOR = (Trait(900002, "Made-up carcinoma", "CN900002"),)
_CITATION = "<Citation><URL>https://example.org/made-up-study</URL></Citation>"


def substitution(
    number: int, position: int, bases: str, *scvs: Scv, gene: tuple[int, str] = (900001, "DEMO1")
) -> Variation:
    """A change of one base on chromosome 1, such as `CT`. On GRCh37 it lies 1,000 bases further on."""
    reference, alternate = bases[0], bases[1]
    transcript = f"NM_{gene[0]}.1"
    change = f"c.{position % 10_000}{reference}>{alternate}"
    return Variation(
        number,
        f"{transcript}({gene[1]}):{change}",
        spdi=f"NC_000001.11:{position - 1}:{reference}:{alternate}",
        places=(
            Place("GRCh38", "1", position, reference, alternate),
            Place("GRCh37", "1", position + 1000, reference, alternate),
        ),
        hgvs=(
            (f"NC_000001.11:g.{position}{reference}>{alternate}", "genomic, top-level"),
            (f"{transcript}:{change}", "coding"),
        ),
        genes=(gene,),
        rsid=str(number * 100),
        scvs=scvs,
    )


_UNCERTAIN = substitution(90000001, 1_000_101, "CT", Scv(900000001, "Uncertain significance"))
_PATHOGENIC = substitution(90000002, 1_000_202, "GA", Scv(900000002, classification_xml=_CITATION))
_RESUBMITTED = substitution(90000003, 1_000_303, "AG", Scv(900000003, "Benign"))
_SOMATIC = substitution(
    90000004,
    2_000_404,
    "TA",
    Scv(
        900000004,
        "Tier I - Strong",
        kind=CLINICAL_IMPACT,
        traits=_TUMOR,
        assertion=("therapeutic", "sensitivity/response", "Madeupinib;Fictumab"),
    ),
    Scv(900000005, "Oncogenic", kind=ONCOGENICITY, traits=_TUMOR, submitter=_LABORATORY_B),
    gene=(900002, "DEMO2"),
)
_DELETION = Variation(
    90000005,
    "NM_900001.1(DEMO1):c.505_506del",
    "Deletion",
    spdi="NC_000001.11:1000500:CACACA:CACA",
    places=(Place("GRCh38", "1", 1_000_500, "TCA", "T"), Place("GRCh37", "1", 1_001_500, "TCA", "T")),
    scvs=(Scv(900000006, "Likely pathogenic"),),
)
_COPY_NUMBER = Variation(
    90000006,
    "GRCh38 made-up gain (chr1:1990000-2050000)x3",
    "copy number gain",
    places=(Place("GRCh38", "1", 1_990_000, stop=2_050_000),),
    genes=((900002, "DEMO2"),),
    scvs=(Scv(900000007, "Uncertain significance", copies="3"),),
)
_ONLY_IN_HAPLOTYPE = substitution(90000007, 1_000_707, "CG")
_HAPLOTYPE = Variation(
    90000008,
    "NM_900001.1(DEMO1):c.[303A>G;707C>G]",
    "Haplotype",
    subclass="Haplotype",
    members=(_RESUBMITTED, _ONLY_IN_HAPLOTYPE),
    scvs=(
        Scv(
            900000008,
            "drug response",
            "practice guideline",
            traits=(Trait(900003, "Madeupinib response", "CN900003"),),
        ),
    ),
)
_WITHDRAWN = substitution(90000009, 1_000_909, "TC", Scv(900000009, "Likely benign"))
_UNCHANGED = _SOMATIC, _COPY_NUMBER, _ONLY_IN_HAPLOTYPE, _HAPLOTYPE

WEEKS = {
    "2026-01-04": (_UNCERTAIN, _PATHOGENIC, _RESUBMITTED, _DELETION, _WITHDRAWN, *_UNCHANGED),
    "2026-01-11": (
        replace(
            _UNCERTAIN, version=2, scvs=(Scv(900000001, "Pathogenic", version=2, evaluated="2026-01-05"),)
        ),
        replace(
            _PATHOGENIC,
            version=2,
            scvs=(*_PATHOGENIC.scvs, Scv(900000010, "Uncertain significance", submitter=_LABORATORY_B)),
            says=((GERMLINE, "Conflicting classifications of pathogenicity", CONFLICTS),),
        ),
        replace(_RESUBMITTED, scvs=(replace(_RESUBMITTED.scvs[0], version=2),)),
        replace(
            _DELETION,
            version=2,
            scvs=(*_DELETION.scvs, Scv(900000011, "Likely pathogenic", submitter=_LABORATORY_B)),
            says=((GERMLINE, "Likely pathogenic", NO_CONFLICTS),),
        ),
        substitution(90000010, 1_001_010, "GT", Scv(900000012, "Likely pathogenic")),
        *_UNCHANGED,
    ),
}


def write_weeks(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"MadeUpVCVRelease_{release}.xml" for release in WEEKS]
    for path, (release, variations) in zip(paths, WEEKS.items(), strict=True):
        path.write_text(release_xml(variations, release), encoding="utf-8")
    return paths
