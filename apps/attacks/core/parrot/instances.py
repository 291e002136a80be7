"""What looks like an identifier in a released note, and which of those are real."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.releases.core.gold import LeakCount
from apps.releases.core.places import released_place
from apps.releases.core.release import Replacement
from apps.surrogates.core.policies import Policy
from apps.surrogates.core.rewriting import kept_on_purpose


@dataclass(frozen=True, slots=True, order=True)
class Instance:
    """A gold identifier, resynthesised or leaked, or a surrogate for a false tag. Offsets count in the release."""

    start: int
    end: int
    label: str
    kind: Kind
    is_leak: bool = False


@dataclass(frozen=True, slots=True)
class Target:
    """A released note with its instances in order. `patient` groups it with others."""

    id: str
    patient: str
    text: str
    instances: tuple[Instance, ...]

    def text_of(self, instance: Instance) -> str:
        return self.text[instance.start : instance.end]


class Instances:
    """Reads instances off gold and an answer key. Its leaks are those that the release itself counts."""

    def __init__(self, scheme: Scheme, policy: Policy, language: str) -> None:
        self._scheme, self._policy, self._language = scheme, policy, language
        self._leaks = LeakCount(scheme, policy, language)

    def of(self, original: str, gold: Iterable[Span], replacements: Sequence[Replacement]) -> tuple[Instance, ...]:
        spans = sorted(set(gold))
        leaked = self._leaks.add(0, original, spans, replacements)
        leaks = [replace(self._moved(span, replacements), is_leak=True) for span in leaked]
        hidden = [self._moved(span, replacements) for span in spans if self._is_hidden(original, span, leaked)]
        wanted = sorted(leaks + hidden)
        false_tags = [
            Instance(change.released_start, change.released_end, change.label, change.kind)
            for change in replacements
            if not change.kept and change.released_end > change.released_start
        ]
        surrogates = hidden + [tag for tag in false_tags if not any(_overlap(tag, other) for other in wanted)]
        # What overlaps is one thing to an attacker. Counting it twice as a surrogate would flatter the release.
        apart = [one for one in _joined(surrogates) if not any(_overlap(one, leak) for leak in leaks)]
        return tuple(sorted(leaks + apart))

    def _is_hidden(self, original: str, span: Span, leaked: Sequence[Span]) -> bool:
        text, kind = original[span.start : span.end], self._scheme.kind_of(span.label)
        return span not in leaked and not kept_on_purpose(text, kind, policy=self._policy, language=self._language)

    def _moved(self, span: Span, replacements: Sequence[Replacement]) -> Instance:
        start, end = released_place(span.start, span.end, replacements, widen_in_kept=True)
        return Instance(start, end, span.label, self._scheme.kind_of(span.label))


def _overlap(one: Instance, other: Instance) -> bool:
    return one.start < other.end and other.start < one.end


def _joined(instances: Iterable[Instance]) -> list[Instance]:
    joined: list[Instance] = []
    for instance in sorted(instances):
        if joined and instance.start < joined[-1].end:
            joined[-1] = replace(joined[-1], end=max(joined[-1].end, instance.end))
        elif instance.end > instance.start:
            joined.append(instance)
    return joined
