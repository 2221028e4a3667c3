"""Reading `inputs.yaml`: variables, the choice of steps, and every check that needs no network.

`${name}` is a variable, `${step.value}` is a value that another step finds, and `${env:NAME}` is a secret
from the environment. Secrets may stand only in `headers` and `params`, which are never recorded.
"""

import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date
from graphlib import CycleError, TopologicalSorter
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from clinvar_gkm.errors import ClinvarGkmError
from clinvar_gkm.inputs.settings import InputSettings
from clinvar_gkm.inputs.steps import Part, Step
from clinvar_gkm.yaml_file import read_yaml

_REFERENCE = re.compile(r"\$\{([^}]*)}")
_SECRET_FIELDS = {("source", "headers"), ("source", "params")}

Place = tuple[str, ...]
Found = Mapping[str, Mapping[str, str]]


class _Outline(Part):
    format_version: Literal[1] = 1
    # One with no value must be set before a step that uses it can run.
    variables: dict[Annotated[str, Field(pattern=r"^[a-z]\w*$")], str | date | None] = {}
    steps: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*$")], dict[str, Any]] = Field(min_length=1)


@dataclass(frozen=True)
class Selection:
    """Which steps run: those in `only`, or else all that are not optional; with `add`; less `skip`."""

    only: Collection[str] = ()
    add: Collection[str] = ()
    skip: Collection[str] = ()


class Configuration:
    def __init__(self, path: Path | None = None, variables: Mapping[str, str] | None = None) -> None:
        """Read `path`, or CLINVAR_GKM_INPUTS_FILE, or the shipped file. `variables` come first."""
        settings = InputSettings.load()
        self.path = (
            path or settings.inputs_file or Path(str(files("clinvar_gkm.deployments") / "inputs.yaml"))
        )
        outline = self._read()
        overrides = {**settings.var, **(variables or {})}
        # A misspelt name would otherwise send the download to the default address.
        if unknown := sorted(overrides.keys() - outline.variables.keys()):
            names = ", ".join(outline.variables) or "none"
            raise ClinvarGkmError(f"{self.path} has no variable {unknown[0]!r}. Its variables: {names}.")
        self._variables = {**outline.variables, **overrides}
        self._raw = outline.steps
        self.steps = {name: self._step(name, None) for name in self._raw}
        self._needs = {name: self._steps_used_by(name) for name in self._raw}
        self.in_order(self.steps)

    def choose(self, selection: Selection) -> list[str]:
        if unknown := sorted({*selection.only, *selection.add, *selection.skip} - self.steps.keys()):
            raise ClinvarGkmError(
                f"{self.path} has no step {unknown[0]!r}. Its steps: {', '.join(self.steps)}."
            )
        # A step that is added takes the place of the usual one in its role.
        taken = {self.steps[name].role for name in selection.add} - {None}
        usual = [name for name, step in self.steps.items() if not step.optional and step.role not in taken]
        wanted = {*(selection.only or usual), *selection.add} - {*selection.skip}
        chosen = [name for name in self.steps if name in wanted]
        if not chosen:
            raise ClinvarGkmError(
                f"No step of {self.path} is left to run. Name one: {', '.join(self.steps)}."
            )
        holders: dict[str, str] = {}
        for name in chosen:
            if (other := holders.setdefault(self.steps[name].role or name, name)) != name:
                raise self._mistake(name, ("role",), f"step {other!r} has it too. Run one of them")
        for name in self.in_order(chosen):
            _replaced(self._raw[name], (), lambda text, place, name=name: self._value(name, place, text, {}))  # type: ignore[misc]
        return chosen

    def in_order(self, names: Collection[str]) -> list[str]:
        """These steps and those whose values they use, each after those that it needs."""
        wanted = set(names)
        while more := {need for name in wanted for need in self._needs[name]} - wanted:
            wanted |= more
        try:
            order = TopologicalSorter(self._needs).static_order()
            return [name for name in order if name in wanted]
        except CycleError as error:
            circle = error.args[1]
            raise self._mistake(
                circle[0], ("source",), f"steps need each other: {', '.join(circle)}"
            ) from None

    def resolved(self, name: str, found: Found) -> Step:
        """The step with its secrets, and the values that earlier steps found."""
        return self._step(name, found)

    def _read(self) -> _Outline:
        try:
            return _Outline.model_validate(read_yaml(self.path))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            cause = f"{place}: {first['msg']}" if place else "it should be a mapping with `steps`"
            raise ClinvarGkmError(f"{self.path}: {cause}.") from None

    def _step(self, name: str, found: Found | None) -> Step:
        raw = _replaced(self._raw[name], (), lambda text, place: self._value(name, place, text, found))
        try:
            return Step.model_validate(raw)
        except ValidationError as error:
            # A misspelt field is also a missing one, and the misspelling says more.
            first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            # pydantic puts the source's or conversion's type second.
            place = tuple(map(str, first["loc"][:1] + first["loc"][2:]))
            if first["type"].startswith("union_tag"):
                place += ("type",)
            cause = {"extra_forbidden": "there is no such field", "union_tag_not_found": "Field required"}
            message = cause.get(first["type"], first["msg"].removeprefix("Value error, "))
            raise self._mistake(name, place, message) from None

    def _value(self, name: str, place: Place, reference: str, found: Found | None) -> str | None:
        """What a reference stands for, or None to leave it. With no `found`, values may still be unset."""
        if reference.startswith("env:"):
            if place[:2] not in _SECRET_FIELDS:
                raise self._mistake(name, place, "a secret may stand only in `headers` or `params`")
            value, advice = os.environ.get(reference[4:], "").strip() or None, f"export {reference[4:]}"
        elif "." in reference:
            step, _, key = reference.partition(".")
            return (found or {}).get(step, {}).get(key)
        elif reference in self._variables:
            stated = self._variables[reference]
            value = None if stated is None else str(stated)
            advice = f"pass --set {reference}=VALUE, or export CLINVAR_GKM_VAR__{reference.upper()}"
        else:
            raise self._mistake(name, place, f"${{{reference}}} is not among the `variables`")
        if value is None and found is not None:
            raise self._mistake(name, place, f"${{{reference}}} has no value: {advice}")
        return value

    def _steps_used_by(self, name: str) -> set[str]:
        used = set()

        def note(reference: str, place: Place) -> None:
            step, dot, key = reference.partition(".")
            if not dot or reference.startswith("env:"):
                return
            if step not in self.steps:
                raise self._mistake(name, place, f"${{{reference}}} names no step")
            if key not in (offered := self.steps[step].offered_values()):
                listed = ", ".join(sorted(offered)) or "nothing"
                raise self._mistake(name, place, f"step {step!r} finds no {key!r}. It finds: {listed}")
            used.add(step)

        _replaced(self._raw[name], (), note)
        return used

    def _mistake(self, name: str, place: Place, cause: str) -> ClinvarGkmError:
        field = f", field {'.'.join(place)}" if place else ""
        return ClinvarGkmError(f"{self.path}: step {name!r}{field}: {cause.rstrip('.')}.")


def _replaced(value: Any, place: Place, look_up: Callable[[str, Place], str | None]) -> Any:
    def replacement(reference: re.Match[str]) -> str:
        text = look_up(reference[1], place)
        if text is None:
            return reference[0]
        if place == ("source", "pattern"):
            return re.escape(text)
        # A base address works with or without its last slash.
        return text.rstrip("/") if reference.string.startswith("/", reference.end()) else text

    match value:
        case dict():
            return {key: _replaced(each, (*place, str(key)), look_up) for key, each in value.items()}
        case list():
            return [_replaced(each, place, look_up) for each in value]
        case str() | date():
            return _REFERENCE.sub(replacement, str(value))
    return value
