import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinvar_gkm import ClinvarGkmError, show, watch
from clinvar_gkm.questions.identifiers import Kind, parse_identifier

DIGEST = "ELQCnIBGqaTl0AEE0Az18XZ2cgIHAQIY"
SPELLINGS = {
    (Kind.VARIATION, "17661"): [
        *("17661", "017661", "17661.0", "17,661", "clinvar:17661", "Variation ID: 17661", "VCV000017661.142"),
        *("VCV17661", "\u200b17661\xa0", "https://www.ncbi.nlm.nih.gov/clinvar/variation/17661/?oq=x"),
    ],
    (Kind.RCV, "RCV000019241"): ["RCV000019241.3", "RCV19241", "www.ncbi.nlm.nih.gov/clinvar/RCV000019241/"],
    (Kind.SCV, "SCV000039529"): ["SCV000039529", "clinvar.submission:SCV000039529.2"],
    (Kind.RSID, "rs80357906"): ["rs80357906", "https://www.ncbi.nlm.nih.gov/snp/rs80357906#history"],
    (Kind.VRS, f"ga4gh:va.{DIGEST.lower()}"): [f"ga4gh:VA.{DIGEST}", f"VA.{DIGEST}"],
    (Kind.SPDI, "NC_000017.11:43057062:GGG:"): ["NC_000017.11:43057062:GGG:"],
    (Kind.HGVS, "nm_007294.4:c.5266dup"): [
        "NM_007294.4:c.5266dup",
        "NM_007294.4(BRCA1):c.5266dup (p.Gln1756fs)",
    ],
    (Kind.COORDINATES, " 17 43057062 T TG"): [
        *("17-43057062-T-TG", "chr17:43,057,062:T:TG", "17_43057062_T_TG", "17\t43057062  T  TG"),
        *("chr17:43057062T>TG", "17:43057062 T/TG", "17\u201343057062\u2013T\u2013TG"),
    ],
    (Kind.COORDINATES, "GRCh37 X 5 A C"): ["hg19:chrX:5:A:C", "GRCh37 X-5-A-C"],
    (Kind.GENE, "rs1"): ["RS1"],
    (Kind.GENE, "hla-drb1"): ["HLA-DRB1"],
    (Kind.GENE, "hgnc:1100"): ["HGNC:1100", "HGNC: 1100"],
}
EVERY_SPELLING = [text for texts in SPELLINGS.values() for text in texts]


@pytest.mark.parametrize(("expected", "texts"), SPELLINGS.items(), ids=[key for _, key in SPELLINGS])
def test_spellings_of_one_id_agree_in_any_letter_case(expected, texts):
    cased = [case(text) for text in texts for case in (str, str.lower, str.upper)]
    assert {text: parse_identifier(text) for text in cased} == dict.fromkeys(cased, expected)


@pytest.mark.parametrize(
    "text",
    ["", "-5", "1.5", "1.76E+04", "9" * 19, "\u0661\u0662", "17:43057062", "1-Mar", "1,2", "x' OR 'a'='a"],
)
def test_near_miss_is_not_taken_for_an_id(text):
    assert parse_identifier(text) is None


@given(st.text() | st.from_regex(r"(chr|rs|vcv|nc_)?[\d,.:_ -]{1,25}[acgt>:. ()-]{0,9}", fullmatch=True))
def test_any_text_gives_a_plain_key_or_none(text):
    if identifier := parse_identifier(text):
        assert identifier.key.isascii() and identifier.key.isprintable()


@pytest.mark.parametrize("start", ["", "1", "1-1-a", "nm_1:c.", "nm_1:c.1 (p.", "ncbi.nlm.nih.gov/snp/"])
def test_long_text_does_not_make_the_patterns_hang(start):
    for filler in (" ", "a", "1", "(", "1,", " (p."):
        assert parse_identifier(f"{start}{filler * 50_000}\0") is None or start.startswith("ncbi")


def mutated(count, seed):
    generator = random.Random(seed)
    pieces = [*"0919aCtN-:_.,>()[]' \"\\%*\n\0é", "9" * 12, "chrM", "NC_000001.11:", "g."]
    for _ in range(count):
        text = list(generator.choice(EVERY_SPELLING))
        for _ in range(generator.randint(1, 3)):
            place = generator.randrange(len(text) + 1)
            text[place : place + generator.randint(0, 2)] = generator.choice(pieces)
        yield "".join(text)


def test_fuzzed_entries_are_each_matched_or_reported(synced):
    entries = list(mutated(5000, seed=1))
    digest = watch(entries, synced)
    assert digest.entries_matched + len(digest.unmatched) == len(entries)
    assert len({each.reason for each in digest.unmatched}) > len(Kind)


def test_fuzzed_id_gives_an_answer_or_a_message_about_itself(synced):
    for text in [*mutated(60, seed=2), "1-0-A-C", "99-1-A-C", "1-999999999999999-A-C", "NC_000001.11:1::"]:
        try:
            assert show(text, synced).variations
        except ClinvarGkmError as error:
            assert str(error).startswith((text, repr(text)))
