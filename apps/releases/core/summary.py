"""What the person who makes a release should know about it. Counts only, never text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.releases.core.metadata import SHIFT_FIELD
from apps.releases.core.release import Released
from apps.surrogates.core.patient import Doubt

_LABELS_SHOWN = 5


@dataclass
class Summary:
    keep_meta: Sequence[str] = ()
    notes: int = 0
    replaced: int = 0
    kept: int = 0
    not_in_table: int = 0
    doubts: Counter[Doubt] = field(default_factory=Counter)
    by_shape: set[str] = field(default_factory=set)
    fields_seen: set[str] = field(default_factory=set)

    def add_source(self, note: Note, *, in_table: bool = True) -> None:
        self.not_in_table += not in_table
        self.fields_seen.update(name for name in self.keep_meta if name in note.meta)

    def add(self, released: Released) -> None:
        self.notes += 1
        for replacement in released.replacements:
            self.kept += replacement.kept
            self.replaced += not replacement.kept
            if replacement.doubt:
                self.doubts[replacement.doubt] += 1
            if replacement.kind == Kind.OTHER and len(self.by_shape) < _LABELS_SHOWN:
                self.by_shape.add(replacement.label)

    def cautions(self) -> Iterator[str]:
        if not self.replaced:
            yield "Nothing was replaced: the release has the same text as the input."
        if self.not_in_table:
            yield f"Notes whose patient is not in the patient table: {self.not_in_table:,}."
        if self.by_shape:
            yield f"Labels of no particular kind, such as --scheme can give: {', '.join(sorted(self.by_shape))}."
        if count := self.doubts[Doubt.UNPARSED]:
            yield f"Dates that could not be read whole, and were replaced all the same: {count:,}."
        if count := self.doubts[Doubt.PUBLIC_DATE]:
            yield f"Dates that may be public or no date, and were moved apart from the patient's shift: {count:,}."
        if SHIFT_FIELD in self.keep_meta:
            yield f"{SHIFT_FIELD} was left out: it would give the real dates back."
        if missing := [name for name in self.keep_meta if name not in self.fields_seen and name != SHIFT_FIELD]:
            yield f"No note has this metadata to keep: {', '.join(missing)}."
