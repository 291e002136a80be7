"""What is known of each real patient's diagnoses: from the label, from fields named for them, and from the notes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import dropwhile, takewhile
from typing import Any

from apps.comparison.core.inputs import Comparison
from apps.comparison.core.register import form_of, patient_of
from apps.corpora.core.folding import fold
from apps.corpora.core.notes import Note

_FIELD = re.compile(r"diagnos|condition|disease|problem|enfermedad|^(?:icd|cie|dx)(?![a-z])")
_STATED = re.compile(
    r"\b(?:(?:diagn[oó]s\w+|impression|assessment|dx)(?: \w+)? ?:|diagn[oó]s\w+ (?:of|with|de|con)\b)"
    r"[\s,:]*(?:\d[.)]\s*)?([^.,;:()\n]{3,80})",
    re.IGNORECASE,
)
_ARTICLES = frozenset(("a", "an", "the", "un", "una", "el", "la"))
_LINKS = frozenset("and or in on at with since for who which was is y e o en con desde por que se tras".split())  # noqa: SIM905
_MOST_WORDS = 3


class Diagnoses:
    def __init__(self, comparison: Comparison) -> None:
        self._records = comparison.patients
        self._fields = {comparison.options.label_field, comparison.options.diagnosis_field}
        self._notes: defaultdict[str, list[Note]] = defaultdict(list)
        for note in comparison.sides.real:
            self._notes[patient_of(note)].append(note)
        self._known: dict[str, list[str]] = {}

    def are_known(self) -> bool:
        return any(map(self.of, (*self._notes, *self._records)))

    def of(self, patient: str) -> list[str]:
        if patient not in self._known:
            notes, record = self._notes.get(patient, []), self._records.get(patient)
            found = [*self._in_fields(record.attributes if record else {})]
            found += [form for note in notes for form in (*self._in_fields(note.meta), *_stated(note.text))]
            self._known[patient] = list(dict.fromkeys(found))
        return self._known[patient]

    def beside(self, patient: str, note: Note) -> str | None:
        """A diagnosis of the patient's that the note's text or its label gives."""
        if not (known := self.of(patient)):
            return None
        text, labels = f" {form_of(note.text)} ", set(self._in_fields(note.meta))
        # A label such as 1 or "no" is in every text.
        return next((form for form in known if form in labels or (len(form) > 2 and f" {form} " in text)), None)

    def _in_fields(self, fields: Mapping[str, Any]) -> Iterator[str]:
        for name, value in fields.items():
            if value is not None and (name in self._fields or _FIELD.search(fold(name))):
                values = map(str, value) if isinstance(value, list | tuple) else re.split("[;|]", str(value))
                yield from filter(None, map(form_of, values))


def _stated(text: str) -> Iterator[str]:
    for match in _STATED.finditer(text):
        words = dropwhile(_ARTICLES.__contains__, form_of(match[1]).split())
        if phrase := list(takewhile(lambda word: word not in _LINKS, words))[:_MOST_WORDS]:
            yield re.sub(" (?:of|del?)$", "", " ".join(phrase))
