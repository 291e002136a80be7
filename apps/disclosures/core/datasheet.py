"""What a recipient must know of their copy. It says how the notes were made, and nothing that would help to undo it."""

import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.policies import Action, Policy

_WIDTH = 100
_CLINICAL = (Kind.DATE, Kind.AGE)
_DONE = {
    Action.SURROGATE: "These identifiers are surrogates, which look real and are made up",
    Action.PLACEHOLDER: "These are replaced by their kind in brackets",
    Action.MASK: "These are masked with stars",
    Action.GENERALISE: "These are cut down to their first digits",
    Action.KEEP: "These are real, and were left as they were written",
}
_DATES = {
    Action.SURROGATE: "Dates are shifted. All of one patient's dates move by the same secret number of days, so the "
    "time between them is real and the dates themselves are not. Dates of different patients cannot be compared.",
    Action.PLACEHOLDER: "Dates are replaced by [DATE].",
    Action.MASK: "Dates are masked with stars.",
    Action.GENERALISE: "Dates keep only their year, which is real. They are not shifted.",
    Action.KEEP: "Dates are real. They are not shifted.",
}


@dataclass(frozen=True, slots=True)
class Terms:
    recipient: str
    purpose: str
    basis: str
    irb_number: str
    agreement_sha256: str
    until: date


@dataclass(frozen=True, slots=True)
class Sheet:
    """`policy` is a release's. Synthetic notes have none, and a `guarantee` if their generator gave one.

    `sought` are the kinds that have a label. Naming only those that were found would mark any other as a leak.
    """

    copy: str
    made: date
    terms: Terms
    notes: int
    format: str
    place: str
    policy: Policy | None
    guarantee: str = ""
    sought: Collection[Kind] = ()
    delivery: int = 1
    version: int = 1
    meta_fields: Sequence[str] = ()
    is_marked: bool = False
    losses: Sequence[str] = ()

    def text(self) -> str:
        sections = {
            "What this is": self._contents(),
            "What is real and what is not": self._of_release(self.policy) if self.policy else self._of_synthetic(),
            "Terms": self._terms(),
            "Checking the files": iter(["Unpack the zip, and run this in its folder: sha256sum -c SHA256SUMS"]),
        }
        parts = [f"DATA SHEET\nCopy {self.copy}, made on {self.made.isoformat()} with ClinSynth."]
        for title, paragraphs in sections.items():
            parts += [f"{title}\n{'-' * len(title)}", *(_filled(paragraph) for paragraph in paragraphs)]
        return "\n\n".join(parts) + "\n"

    def _contents(self) -> Iterator[str]:
        what = "clinical notes with their identifiers replaced" if self.policy else "synthetic clinical notes"
        yield f"This copy holds {what}: {self.notes:,} in all, as {self.format}, in {self.place}."
        if self.policy:
            yield f"It is delivery {self.delivery}, version {self.version}."
        if self.version > 1:
            yield "It takes the place of any earlier version of this delivery. Destroy those, and do not compare them."
        yield from self.losses

    def _of_release(self, policy: Policy) -> Iterator[str]:
        sought = [kind for kind in Kind if kind in self.sought and kind not in _CLINICAL]
        for action, done in _DONE.items():
            if kinds := [kind for kind in sought if policy.actions[kind] == action]:
                yield f"{done}: {', '.join(_lower(kind.caption) for kind in kinds)}."
        yield "Other kinds of detail were not looked for. The home country, and a state or province, may be real."
        if any(policy.actions[kind] == Action.SURROGATE for kind in sought):
            same = "has one surrogate in all" if policy.repeats == "consistent" else "may have several surrogates in"
            yield (
                f"A person or number {same} of a patient's notes, and another in another patient's. A surrogate may "
                "by chance be some real person's name, address or number: never contact or look up anyone by it."
            )
        yield _DATES[policy.actions[Kind.DATE]]
        yield _ages(policy)
        yield "The ids of notes and patients are codes for this data."
        if self.meta_fields:
            fields = ", ".join(self.meta_fields)
            yield f"In the metadata ({fields}), dates and ages are treated as in the text. Other values are real."
        yield (
            "Identifiers were found by people or by software, and either can miss some. So a real identifier may "
            "remain, and what a note tells of a patient's health is real."
        )

    def _of_synthetic(self) -> Iterator[str]:
        yield (
            "The notes are synthetic: a model wrote them. They are no record of any patient's care, and their names, "
            "dates and clinical facts are not to be relied on."
        )
        yield self.guarantee or (
            "The model learnt from patients' notes with no guarantee of privacy, and may have repeated some of them "
            "word for word. Guard these notes as you would real ones."
        )

    def _terms(self) -> Iterator[str]:
        terms = self.terms
        yield f"For: {terms.recipient}"
        yield f"Purpose: {terms.purpose}"
        yield f"Basis: {terms.basis}"
        if terms.irb_number:
            yield f"IRB number: {terms.irb_number}"
        if terms.agreement_sha256:
            yield f"Agreement: the file whose SHA-256 is {terms.agreement_sha256}"
        yield f"Access ends on {terms.until.isoformat()}, unless it is renewed. Then destroy the notes, and confirm it."
        if self.is_marked:
            yield "This copy was made for you alone, and text from it can be traced to it."
        yield (
            "If you see what may be a real identifier, give the sender's privacy officer the note's id and this "
            "copy's, and do not quote the identifier."
        )


def _ages(policy: Policy) -> str:
    if policy.actions[Kind.AGE] in (Action.PLACEHOLDER, Action.MASK):
        return "Ages are hidden."
    years = policy.jitter_years
    moved = f"An adult's age and date of birth are moved by up to {years} years." if years else "Ages are real."
    is_folded = policy.fold_ages or policy.actions[Kind.AGE] != Action.KEEP
    return f"{moved} Those over 89 are given as 90+." if is_folded else moved


def _lower(caption: str) -> str:
    return caption if caption[:2].isupper() else caption.lower()


def _filled(paragraph: str) -> str:
    return textwrap.fill(" ".join(paragraph.split()), _WIDTH, break_long_words=False, break_on_hyphens=False)
