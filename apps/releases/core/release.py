"""Releases one patient's notes: new ids, rewritten text, and a record of every replacement."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from apps.base.core.errors import ClinSynthError, InputError
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import Scheme
from apps.releases.core.merging import merge_spans
from apps.releases.core.metadata import given_shift, released_meta
from apps.surrogates.core.keys import Key
from apps.surrogates.core.patient import Doubt, Mention, Patient, Rewrite
from apps.surrogates.core.policies import Action, Policy
from apps.surrogates.core.repeats import Repeats
from apps.surrogates.core.rewriting import rewrite
from apps.surrogates.core.unsure import SURE, Harmless

_ID_BYTES = 10
_CONTEXT = 40
_HARMLESS = Rewrite("", "", Doubt.ORDINARY_WORD)

# A span, and the start and the mention of as much of it as is to be replaced.
_Tagged = tuple[Span, int, Mention]


class NoteFailedError(ClinSynthError):
    """A note that cannot be released. It stops the release, because the only alternative is to pass it through."""

    def __init__(self, note_id: str, cause: str) -> None:
        super().__init__(note_id, cause)
        self.note_id, self.cause = note_id, cause

    def __str__(self) -> str:
        return f"note {self.note_id} cannot be released: {self.cause}"


@dataclass(frozen=True, slots=True)
class Replacement:
    """A span of the original, and the span of the released text that stands for it.

    `entity` is shared by a patient's mentions of one person, date or place. `kept` says that the text is unchanged on
    purpose: the policy keeps it, it is a partial date that the shift does not move, or it is a harmless word.
    `left` counts the characters at each end that stayed as harmless words, where the rest was replaced.
    """

    start: int
    end: int
    label: str
    kind: Kind
    released_start: int
    released_end: int
    entity: str
    kept: bool = False
    doubt: Doubt | None = None
    left: tuple[int, int] = (0, 0)

    def treated(self, policy: Policy) -> Span | None:
        """The part of the original that cannot be a leak.

        A name that was tagged as a kind which is kept, or taken for a harmless word, still stands in the text. A year
        that the shift did not move is as hidden as any other.
        """
        if self.kept and (policy.keeps(self.kind) or self.doubt == Doubt.ORDINARY_WORD):
            return None
        return Span(self.start + self.left[0], self.end - self.left[1], self.label)

    def as_dict(self) -> dict[str, Any]:
        return {
            "start": self.start,
            "end": self.end,
            "label": self.label,
            "kind": self.kind.value,
            "released_start": self.released_start,
            "released_end": self.released_end,
            "entity": self.entity,
            "kept": self.kept,
            **({"doubt": self.doubt.value} if self.doubt else {}),
            **({"left": list(self.left)} if any(self.left) else {}),
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Replacement":
        doubt, left = Doubt(fields["doubt"]) if fields.get("doubt") else None, tuple(fields.get("left", (0, 0)))
        return cls(**{**fields, "kind": Kind(fields["kind"]), "doubt": doubt, "left": left})


@dataclass(frozen=True, slots=True)
class Released:
    """`note` may leave. The rest is confidential."""

    source_id: str
    note: Note
    replacements: tuple[Replacement, ...]

    def keeping_meta(self, fields: Collection[str]) -> "Released":
        """A note that is released again has its old metadata, less any field that has left the allow-list."""
        meta = {field: value for field, value in self.note.meta.items() if field in fields}
        return replace(self, note=replace(self.note, meta=meta))

    def answer_key_line(self) -> dict[str, Any]:
        replacements = [replacement.as_dict() for replacement in self.replacements]
        return {"id": self.source_id, "released_id": self.note.id, "replacements": replacements}


def release_patient(
    notes: Sequence[Note],
    *,
    key: Key,
    scheme: Scheme,
    language: str,
    policy: Policy,
    keep_meta: Sequence[str] = (),
    known: PatientRecord | None = None,
) -> list[Released]:
    """Replace the spans in all of one patient's notes. Results follow the order of `notes`, which changes nothing.

    Raises `NoteFailedError` for a note that nobody has looked at (`spans` is None), or that cannot be rewritten.
    """
    if not notes:
        return []
    if len({note.patient_key for note in notes}) > 1:
        raise ValueError("release_patient takes the notes of one patient")
    if len({note.id for note in notes}) < len(notes):
        ids = [note.id for note in notes]
        raise InputError(f"two notes of one patient have the id {next(i for i in ids if ids.count(i) > 1)}")
    ordered = sorted(notes, key=lambda note: note.id)
    found = {note.id: _mentions(note, scheme, policy) for note in ordered}
    _trim_harmless(list(found.values()), known, language, policy)
    patient = Patient(
        [mention for own in found.values() for _, _, mention in own if mention.text],
        key=key,
        name=notes[0].patient_key,
        language=language,
        policy=policy,
        rewrite=rewrite,
        texts=[note.text for note in ordered],
        labelled=scheme.kinds.values(),
        known=known,
        shift_days=given_shift(ordered, known),
    )

    def new_id(derived: str) -> str:
        return secrets.token_hex(_ID_BYTES) if policy.random_ids else derived

    patient_id = None if notes[0].patient is None else new_id(_derived_id(key, "patient id", notes[0].patient_key))
    if known and known.study_id:
        patient_id = known.study_id
    released = {}
    for note in ordered:
        try:
            text, replacements = _rewritten(note.text, found[note.id], patient)
            meta = released_meta(note, keep_meta, patient)
        except ClinSynthError:
            raise
        except Exception as error:
            # The error's own message and traceback may quote the note, so neither is passed on.
            raise NoteFailedError(note.id, f"replacing its identifiers failed ({type(error).__name__})") from None
        note_id = new_id(derived_note_id(note, key))
        released[note.id] = Released(note.id, Note(note_id, text, patient_id, None, meta), replacements)
    patient.close()
    return [released[note.id] for note in notes]


def derived_note_id(note: Note, key: Key) -> str:
    # The text counts, so that files whose notes are only numbered do not share ids from month to month.
    return _derived_id(key, "note id", note.patient_key, note.id, note.text)


def _derived_id(key: Key, *parts: str) -> str:
    return key.derive(*parts)[:_ID_BYTES].hex()


def patient_shift(notes: Sequence[Note], *, key: Key, policy: Policy, known: PatientRecord | None) -> int | None:
    """The days by which `release_patient` moves these notes' dates, or None if the policy does not shift dates."""
    if policy.actions[Kind.DATE] != Action.SURROGATE:
        return None
    name, given = notes[0].patient_key, given_shift(notes, known)
    return Patient([], key=key, name=name, language="", policy=policy, rewrite=rewrite, shift_days=given).shift_days


def _mentions(note: Note, scheme: Scheme, policy: Policy) -> list[_Tagged]:
    if note.spans is None:
        raise NoteFailedError(note.id, "it carries no annotation (give it spans, an empty list for none, or tag it)")
    text = note.text
    for span in note.spans:
        if not 0 <= span.start < span.end <= len(text):
            raise NoteFailedError(note.id, f"its span {span.start} to {span.end} is empty or outside its text")
    spans = merge_spans(note.spans, scheme, policy)
    kinds = {label: scheme.kind_of(label) for label in {span.label for span in spans}}
    tagged = []
    for span, following in zip(spans, [*(span.start for span in spans[1:]), len(text)], strict=False):
        start, end = span.start, span.end
        before, after = text[start - _CONTEXT if start > _CONTEXT else 0 : start], text[end : end + _CONTEXT]
        unsure = span.score is not None and span.score < SURE
        mention = Mention(kinds[span.label], text[start:end], before, after, after[: following - end], note.id, unsure)
        tagged.append((span, start, mention))
    return tagged


def _trim_harmless(notes: list[list[_Tagged]], known: PatientRecord | None, language: str, policy: Policy) -> None:
    harmless = None
    for own in notes:
        for at, (span, _, mention) in enumerate(own):
            if mention.unsure and policy.actions[mention.kind] == Action.SURROGATE:
                harmless = harmless or Harmless([each for note in notes for _, _, each in note], known, language)
                start, end = harmless.trimmed(mention)
                own[at] = span, span.start + start, mention.part(mention.kind, start, end)


def _rewritten(text: str, tagged: Sequence[_Tagged], patient: Patient) -> tuple[str, tuple[Replacement, ...]]:
    pieces: list[str] = []
    replacements = []
    copied = growth = 0
    repeats = patient.use(Repeats)
    for span, start, mention in tagged:
        old = mention.text
        new, entity, doubt = repeats.rewrite(mention, start) if old else _HARMLESS
        pieces += (text[copied:start], new)
        copied, moved = start + len(old), span.start + growth
        growth += len(new) - len(old)
        entity = patient.entity_id(entity)
        places, left = (moved, span.end + growth), (start - span.start, span.end - copied) if old else (0, 0)
        replacements.append(
            Replacement(span.start, span.end, span.label, mention.kind, *places, entity, new == old, doubt, left)
        )
    return "".join(pieces) + text[copied:], tuple(replacements)
