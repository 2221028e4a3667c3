"""Inferring an SCV's RCV from the VCV XML alone. An SCV is placed only where one RCV alone fits it.

Traits are the first evidence, but `TraitMapping` can be newer than an RCV's conditions. So they are
believed only as far as the RCV's `SubmissionCount` has room. What is left is placed by ever weaker
likeness of traits, among the RCVs whose count, date and review status allow it. The classification is
never used, which leaves it free to check the result.
"""

import re
from collections import defaultdict
from collections.abc import Callable

from msgspec import Struct

from clinvar_gkm.transform.clinvar_aggregates import Rcv, Tally
from clinvar_gkm.transform.submission import Submission
from clinvar_gkm.transform.submitted_traits import SubmittedTrait, corresponding_trait
from clinvar_gkm.transform.traits import Trait
from clinvar_gkm.vocabulary import stars_for

_WORD = re.compile(r"\w+")


class _Group(Struct, eq=False):
    """An RCV's SCVs of one kind of classification, as far as they are known."""

    rcv: Rcv
    tally: Tally
    keys: set[str]
    members: list[Submission] = []
    room: float = float("inf")

    def could_hold(self, scv: Submission) -> bool:
        if self.room < 1:
            return False
        stars, evaluated = stars_for(scv.review_status), self.tally.evaluated
        if stars is not None and self.tally.stars is not None:
            if stars > self.tally.stars:
                return False
            if stars == 1 and self.tally.one_submitter and self._has_other_submitter(scv):
                return False
            if stars and stars == self.tally.stars and evaluated and (scv.evaluated or "") > evaluated:
                return False
        # The RCV's date is one of its SCVs'.
        return (
            self.room > 1
            or not evaluated
            or any(each.evaluated == evaluated for each in (scv, *self.members))
        )

    def _has_other_submitter(self, scv: Submission) -> bool:
        return any(each.level is scv.level and each.submitter_id != scv.submitter_id for each in self.members)


class _Unplaced(Struct, eq=False):
    scv: Submission
    # For each submitted trait, the keys of the traits that it may be.
    fits: list[set[str]]

    def has_same_traits(self, group: _Group) -> bool:
        return all(fit & group.keys for fit in self.fits) and group.keys <= set().union(*self.fits)

    def shares_a_trait(self, group: _Group) -> bool:
        return any(fit & group.keys for fit in self.fits)

    def contains_its_name(self, group: _Group) -> bool:
        words = {word for trait in self.scv.traits for word in _WORD.findall(trait.name.lower())}
        return bool(words) and all(
            words >= set(_WORD.findall(trait.name.lower())) for trait in group.rcv.condition.traits
        )

    def is_anything(self, _group: _Group) -> bool:
        return True


_Likeness = Callable[[_Unplaced, _Group], bool]


def infer_membership(submissions: list[Submission], rcvs: list[Rcv], known: dict[str, Rcv]) -> dict[str, Rcv]:
    """The RCVs of those SCVs that are not `known`, by accession, as far as the evidence goes."""
    if len(rcvs) == 1:
        return {scv.accession: rcvs[0] for scv in submissions if scv.accession not in known}
    inferred: dict[str, Rcv] = {}
    for kind in {scv.kind for scv in submissions if scv.accession not in known}:
        groups = [
            _Group(rcv, rcv.tallies[kind], {trait.key for trait in rcv.condition.traits})
            for rcv in rcvs
            if kind in rcv.tallies
        ]
        _place_all([scv for scv in submissions if scv.kind == kind], groups, known)
        inferred |= {
            scv.accession: group.rcv
            for group in groups
            for scv in group.members
            if scv.accession not in known
        }
    return inferred


def _place_all(submissions: list[Submission], groups: list[_Group], known: dict[str, Rcv]) -> None:
    counts = [group.tally.submissions for group in groups]
    counts_add_up = None not in counts and sum(filter(None, counts)) == len(submissions)
    for group in groups:
        if known:
            group.members = [scv for scv in submissions if known.get(scv.accession) is group.rcv]
        if counts_add_up:
            group.room = (group.tally.submissions or 0) - len(group.members)
    traits = tuple({trait.key: trait for group in groups for trait in group.rcv.condition.traits}.values())
    unplaced = [
        _Unplaced(scv, [_fitting(each, traits) for each in scv.traits])
        for scv in submissions
        if scv.accession not in known
    ]
    _place(unplaced, groups, _Unplaced.has_same_traits, checked=False)
    likenesses: list[_Likeness] = [_Unplaced.has_same_traits]
    if counts_add_up:
        likenesses += [_Unplaced.shares_a_trait, _Unplaced.contains_its_name, _Unplaced.is_anything]
    while unplaced and any(_place(unplaced, groups, alike, checked=True) for alike in likenesses):
        pass


def _place(unplaced: list[_Unplaced], groups: list[_Group], alike: _Likeness, checked: bool) -> bool:
    """Place each SCV that is like one group alone. Returns whether any was."""
    open_groups = [group for group in groups if group.room > 0]
    claims = defaultdict(list)
    for each in unplaced:
        candidates = [
            group
            for group in open_groups
            if alike(each, group) and (not checked or group.could_hold(each.scv))
        ]
        if len(candidates) == 1:
            claims[candidates[0]].append(each)
    placed = set()
    for group, claimants in claims.items():
        if len(claimants) > group.room:
            claimants = _source_of_date(claimants, group)
        group.members += (each.scv for each in claimants)
        group.room -= len(claimants)
        placed.update(claimants)
    unplaced[:] = [each for each in unplaced if each not in placed]
    return bool(placed)


def _source_of_date(claimants: list[_Unplaced], group: _Group) -> list[_Unplaced]:
    """Of too many claimants, the only one that can have given the RCV its date."""
    evaluated = group.tally.evaluated
    dated = [each for each in claimants if evaluated and each.scv.evaluated == evaluated]
    return dated if len(dated) == 1 and all(each.evaluated != evaluated for each in group.members) else []


def _fitting(submitted: SubmittedTrait, traits: tuple[Trait, ...]) -> set[str]:
    """The traits that share its MedGen code; failing that, a name or id; failing that, an alias."""
    return (
        {trait.key for trait in traits if submitted.medgen and trait.medgen == submitted.medgen}
        or {trait.key for trait in traits if corresponding_trait(submitted, (trait,), None)}
        or {trait.key for trait in traits if submitted.name and trait.is_called(submitted.name)}
    )
