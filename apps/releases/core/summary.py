"""What the person who makes a release should know about it. Counts and places, never text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.releases.core.deidentifying import Done
from apps.releases.core.metadata import SHIFT_FIELD
from apps.surrogates.core.patient import Doubt

_LABELS_SHOWN = 5
_HITS_SHOWN = 20


@dataclass
class Summary:
    keep_meta: Sequence[str] = ()
    read: int = 0
    notes: int = 0
    hits: int = 0
    hit_places: list[str] = field(default_factory=list)
    replaced: int = 0
    kept: int = 0
    not_in_table: int = 0
    doubts: Counter[Doubt] = field(default_factory=Counter)
    by_shape: set[str] = field(default_factory=set)
    fields_seen: set[str] = field(default_factory=set)

    def add_source(self, note: Note, *, in_table: bool = True) -> None:
        self.read += 1
        self.not_in_table += not in_table
        self.fields_seen.update(name for name in self.keep_meta if name in note.meta)

    def add(self, done: Done) -> None:
        released = done.released
        self.notes += 1
        self.hits += len(done.hits)
        for hit in done.hits[: _HITS_SHOWN - len(self.hit_places)]:
            place = f"in {hit.field}" if hit.field else f"at {hit.span.start}-{hit.span.end}"
            self.hit_places.append(f"{released.source_id} {place} ({hit.span.label})")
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
        if self.hits:
            more = f" and {self.hits - _HITS_SHOWN:,} more" if self.hits > _HITS_SHOWN else ""
            yield (
                f"Replaced or known identifiers that may still be in the release: {self.hits:,}. Look in the input at "
                f"{', '.join(self.hit_places)}{more}."
            )
        if self.not_in_table:
            yield f"Notes whose patient is not in the patient table: {self.not_in_table:,}."
        if self.by_shape:
            yield f"Labels of no particular kind, such as --scheme can give: {', '.join(sorted(self.by_shape))}."
        if count := self.doubts[Doubt.UNPARSED]:
            yield f"Dates that could not be read whole, and were replaced all the same: {count:,}."
        if count := self.doubts[Doubt.PUBLIC_DATE]:
            yield f"Dates that may be public or no date, and were moved apart from the patient's shift: {count:,}."
        if count := self.doubts[Doubt.ORDINARY_WORD]:
            yield f"Everyday words that the tagger was unsure of, left or replaced a word for a word: {count:,}."
        if SHIFT_FIELD in self.keep_meta:
            yield f"{SHIFT_FIELD} was left out: it would give the real dates back."
        if missing := [name for name in self.keep_meta if name not in self.fields_seen and name != SHIFT_FIELD]:
            yield f"No note has this metadata to keep: {', '.join(missing)}."
