import pytest

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.configuration import Configuration, Selection
from clinvar_gkm.inputs.taking import take

FILE = "source: {type: file, location: x}"


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("source: {type: file, locaton: x}", "step 'b', field source.locaton: there is no such field"),
        ("source: {type: fiel}", "step 'b', field source.type: .*'fiel'"),
        ("source: {location: x}", "step 'b', field source.type: Field required"),
        (
            "source: {type: file, location: 'htp://x/y'}",
            "step 'b', field source.location: should be a path or",
        ),
        (
            "source: {type: newest, folder: x, pattern: '('}",
            "field source.pattern: is not a regular expression",
        ),
        ("source: {type: file, location: '${nope}'}", "step 'b', field source.location: .* not among the"),
        ("source: {type: file, location: '${unset}'}", "step 'b', field source.location: .*--set unset="),
        ("source: {type: file, location: '${a.date}'}", "step 'a' finds no 'date'"),
        ("source: {type: file, location: '${env:HOME}'}", "a secret may stand only in"),
        ("source: {type: newest, folder: '${b.name}', pattern: x}", "steps need each other"),
        (f"{FILE}, convert: {{type: json, records: 'a[['}}", "step 'b', field convert.records"),
        (f"{FILE}, role: vcv", "step 'b', field role: step 'a' has it too"),
        (f"{FILE}, {FILE}", "line 4: not valid YAML: found duplicate key"),
    ],
)
def test_mistake_names_its_step_and_field_before_any_request(step, message, tmp_path, provider, snapshots):
    first = f"a: {{role: vcv, source: {{type: file, location: '{provider.put('a', b'a')}'}}}}"
    (tmp_path / "in.yaml").write_text(f"variables: {{unset: }}\nsteps:\n  {first}\n  b: {{{step}}}\n")
    with pytest.raises(ClinvarGkmError, match=message):
        take(Configuration(tmp_path / "in.yaml"), Selection(), snapshots)
    assert not provider.requests


def test_misspelt_variable_does_not_leave_the_default_address_in_use():
    with pytest.raises(ClinvarGkmError, match="no variable 'ncib'"):
        Configuration(variables={"ncib": "http://127.0.0.1"})


def test_added_step_takes_the_place_of_the_usual_one_in_its_role():
    assert Configuration().choose(Selection()) == ["vcv", "rcv", "genes"]
    assert Configuration().choose(Selection(add=["hgnc", "hpo"], skip=["rcv"])) == ["vcv", "hgnc", "hpo"]
