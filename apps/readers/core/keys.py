"""A study's answer key: where the instances of a released note are, and which of them leaked."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from apps.corpora.core.coverage import WORD, leaks
from apps.corpora.core.folding import fold
from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.schemes import Scheme
from apps.releases.core.places import released_place
from apps.releases.core.release import Replacement
from apps.stats.splits import linked_groups
from apps.surrogates.core.policies import Policy
from apps.surrogates.core.rewriting import kept_on_purpose

_SHARED_BY_PATIENTS = {*NAME_KINDS, Kind.ORGANISATION}
_SHORTEST_NAME = 3


@dataclass(frozen=True, slots=True)
class Instance:
    """A gold identifier, resynthesised or leaked, or else a surrogate that replaced a false tag.

    The offsets are the released text's. `entity` is shared by a corpus's instances that a reader would mark together.
    """

    start: int
    end: int
    kind: str
    leaked: bool = False
    gold: bool = True
    entity: int = 0

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Keyed:
    """A note as readers get it, with its key. `source` and `patient` name the real ones."""

    source: str
    patient: str
    text: str
    instances: tuple[Instance, ...]


@dataclass(frozen=True, slots=True)
class Keying:
    scheme: Scheme
    policy: Policy
    language: str

    def released(self, gold: Note, text: str, replacements: Sequence[Replacement]) -> Keyed:
        """`text` is the release of `gold`'s text."""
        kinds = {span: self.scheme.kind_of(span.label) for span in sorted(set(gold.spans or ()))}
        wanted = [span for span, kind in kinds.items() if not self._is_kept(gold.text[span.start : span.end], kind)]
        treated = self._treated(replacements)
        leaked = set(leaks(gold.text, wanted, [span for one in treated if (span := one.treated(self.policy))]))
        found = [
            Instance(*released_place(span.start, span.end, replacements), kinds[span].value, span in leaked)
            for span in wanted
        ]
        found += [
            Instance(one.released_start, one.released_end, one.kind.value, gold=False)
            for one in treated
            if not one.kept and not any(span.start < one.end and one.start < span.end for span in wanted)
        ]
        return Keyed(gold.id, gold.patient_key, text, tuple(sorted(found, key=lambda one: (one.start, one.end))))

    def redacted(self, note: Keyed, replacements: Sequence[Replacement]) -> Keyed:
        """The same note for the control arm. Placeholders stand for its surrogates, so its leaks are the same."""
        pieces, swaps, copied, growth = [], [], 0, 0
        for one in self._treated(replacements):
            start, end, placeholder = one.released_start, one.released_end, f"[{one.kind.caption.upper()}]"
            pieces += [note.text[copied:start], placeholder]
            moved = start + growth
            swaps.append(
                replace(one, start=start, end=end, released_start=moved, released_end=moved + len(placeholder))
            )
            copied, growth = end, growth + len(placeholder) - (end - start)
        places = [released_place(one.start, one.end, swaps) for one in note.instances]
        instances = [replace(one, start=at[0], end=at[1]) for one, at in zip(note.instances, places, strict=True)]
        return replace(note, text="".join(pieces) + note.text[copied:], instances=tuple(instances))

    def _treated(self, replacements: Sequence[Replacement]) -> list[Replacement]:
        return [one for one in replacements if one.treated(self.policy)]

    def _is_kept(self, text: str, kind: Kind) -> bool:
        return kept_on_purpose(text, kind, policy=self.policy, language=self.language)


def with_entities(notes: Sequence[Keyed]) -> list[Keyed]:
    """Group instances by how they read, which is all that a reader has to go by, and never by whether they leaked."""
    groups = linked_groups(_links(note, one) for note in notes for one in note.instances)
    numbers = iter([entity for _, entity in sorted((at, entity) for entity, own in enumerate(groups) for at in own)])
    return [
        replace(note, instances=tuple(replace(one, entity=next(numbers)) for one in note.instances)) for note in notes
    ]


def _links(note: Keyed, instance: Instance) -> list[tuple[str, ...]]:
    kind, text = instance.kind, fold(note.text[instance.start : instance.end])
    links = [(kind, "" if kind in _SHARED_BY_PATIENTS else note.patient, text)]
    if kind in NAME_KINDS:  # "Ana Ruiz" and "Ms Ruiz".
        links += [(kind, note.patient, word) for word in WORD.findall(text) if len(word) >= _SHORTEST_NAME]
    return list(links)


@dataclass(frozen=True, slots=True)
class Tally:
    """One kind in one corpus. `identifiers` are the gold's; `separate_leaks` counts a leak that repeats once."""

    instances: int = 0
    identifiers: int = 0
    leaks: int = 0
    separate_leaks: int = 0

    @property
    def chance(self) -> float | None:
        return self.leaks / self.instances if self.instances else None


def tally(notes: Iterable[Keyed], kinds: Collection[str]) -> dict[str, Tally]:
    """Of notes that have their entities."""
    found = [one for note in notes for one in note.instances]
    instances = Counter(one.kind for one in found)
    gold = Counter(one.kind for one in found if one.gold)
    leaked = Counter(one.kind for one in found if one.leaked)
    separate = Counter(kind for kind, _ in {(one.kind, one.entity) for one in found if one.leaked})
    return {kind: Tally(instances[kind], gold[kind], leaked[kind], separate[kind]) for kind in map(str, kinds)}


def leak_counts(tallies: Mapping[str, Tally]) -> dict[str, int]:
    return {kind: one.leaks for kind, one in tallies.items()}
