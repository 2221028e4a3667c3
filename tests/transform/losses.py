"""What docs/format.md says is carried, read with XPath and looked for in the bundle and its findings."""

from fixtures.built import extensions_of

KINDS = "*[self::GermlineClassification or self::OncogenicityClassification or self::SomaticClinicalImpact]"
_VARIANT = "*/*[self::SimpleAllele or self::Haplotype or self::Genotype]"
OF_VARIATION = (
    "@VariationName",
    "ReplacedList/Replaced/@Accession",
    f"{_VARIANT}/VariantType",
    f"{_VARIANT}/Location/CytogeneticLocation",
    f"{_VARIANT}/Location/SequenceLocation/@*[contains(' Assembly Chr Accession start stop innerStart "
    "outerStop positionVCF referenceAlleleVCF alternateAlleleVCF ', concat(' ', name(), ' '))]",
    f"{_VARIANT}/CanonicalSPDI",
    f"{_VARIANT}/HGVSlist/HGVS/NucleotideExpression/Expression",
    f"{_VARIANT}/HGVSlist/HGVS[normalize-space(translate(NucleotideExpression, '\x85\u2028', ''))]"
    "/ProteinExpression/Expression",
    f"{_VARIANT}/XRefList/XRef[normalize-space(@DB)]/@ID",
    f"{_VARIANT}//GeneList/Gene/@Symbol",
    f"*/Classifications/{KINDS}/*[self::Description or self::ReviewStatus]",
    f"*/RCVList/*/RCVClassifications/{KINDS}/*[self::Description or self::ReviewStatus]",
)
OF_SCV = (
    "ClinVarSubmissionID/@localKey",
    "ClinVarAccession/@SubmitterName",
    "Classification/Comment",
    "Classification/SomaticClinicalImpact/@*",
    "(. | Classification)/Citation/*",
    "AttributeSet/Attribute[@Type='AssertionMethod' or @Type='ModeOfInheritance']",
    "TraitSet/Trait/XRef[normalize-space(@DB)]/@ID",
    "TraitSet/Trait[count(Name) = 1]/Name/ElementValue",
)
# A finding keeps this much of a value.
_COMPARED = 1500


def _texts(value, built, seen):
    """All the text of a record, and of those that it points to."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item, built, seen)
    elif str(value).startswith("#/"):
        if value not in seen:
            seen.add(value)
            yield from _texts(built.at(value), built, seen)
    else:
        yield str(value)


def _missing(element, paths, record, built, noted):
    text = "\n".join([*_texts(record, built, set()), noted])
    for path in paths:
        for found in element.xpath(path):
            value = (found if isinstance(found, str) else found.text or "").strip()[:_COMPARED]
            if value not in text and not (value.isdecimal() and str(int(value)) in text):
                yield path, value


def silent_losses(records, built):
    noted = {}
    for each in built.findings:
        noted[each["record"]] = f"{noted.get(each['record'], '')}\n{each['original']}"
    replaced = "\n".join(original for _, original in built.found("shared-record-differs"))
    replaced = replaced.replace('\\"', '"').replace("\\t", "\t").replace("\\\\", "\\")
    for record in records:
        accession = record.get("Accession").strip()
        variation = built["variation"].get(f"clinvar:{record.get('VariationID').strip()}")
        if variation is None:
            assert accession in dict(built.found("record-not-current"))
            continue
        yield from _missing(record, OF_VARIATION, variation, built, noted.get(accession, "") + replaced)
        for assertion in record.iter("ClinicalAssertion"):
            scv, version = (
                assertion.find("ClinVarAccession").get(n).strip() for n in ("Accession", "Version")
            )
            statement = built["scv"].get(f"clinvar.submission:{scv}.{version}")
            if statement is None:
                assert scv in dict(
                    built.found("record-not-current") + built.found("scv-without-classification")
                )
                continue
            stated = assertion.find("Classification")
            assert statement["classification"]["name"].strip() in {
                (each.text or "").strip() or "not provided" for each in stated.xpath(KINDS)
            }
            status = extensions_of(statement).get("clinvarScvReviewStatus", "")
            assert status.strip() == stated.findtext("ReviewStatus", "").strip()
            yield from _missing(assertion, OF_SCV, statement, built, noted.get(scv, ""))
