"""Where each of a file's labels goes in the project's scheme."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from apps.accounts.models import User
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Span
from apps.corpora.labels import MOST_LABELS, add_label
from apps.corpora.schemes import scheme_of
from apps.projects.models import Project

_LISTED = 30
# Where a scheme has several labels of a kind, a label of another name is more likely the catch-all than, say, SSN.
_CATCH_ALLS = ("ID", "IDNUM", "OTHER_ID")
_CATEGORY = re.compile("^(NAME|LOCATION|CONTACT|ID)_")  # Schemes that follow i2b2 write its category before the type.


class How(StrEnum):
    SAME_NAME = "same_name"
    SAME_KIND = "same_kind"
    CHOSEN = "chosen"
    ADDED = "added"
    DROPPED = "dropped"


@dataclass(frozen=True, slots=True)
class Destination:
    to: str | None
    how: How
    kind: Kind


class LabelMapper:
    """Follows the person's choices. Any other label goes by its name, else by its kind, and else joins the scheme."""

    def __init__(self, project: Project, chosen: Mapping[str, str | None]) -> None:
        self._project, self._scheme = project, scheme_of(project)
        self._chosen = {**{label.casefold(): to for label, to in chosen.items()}, **chosen}
        self._destinations: dict[str, Destination] = {}
        self._added: dict[str, Destination] = {}
        self._counts: Counter[str] = Counter()

    def destination(self, label: str) -> Destination:
        if label not in self._destinations:
            self._destinations[label] = self._decide(label)
        return self._destinations[label]

    def mapped(self, spans: tuple[Span, ...]) -> tuple[Span, ...]:
        self._counts.update(span.label for span in spans)
        names = [self.destination(span.label).to for span in spans]
        if self._added and len(self._scheme.kinds) + len(self._added) > MOST_LABELS:
            raise ClinSynthError(f"A scheme holds at most {MOST_LABELS} labels. Map some of the file's, or drop them.")
        if all(name == span.label for name, span in zip(names, spans, strict=True)):
            return spans
        pairs = zip(spans, names, strict=True)
        return tuple(sorted({Span(span.start, span.end, name, span.score) for span, name in pairs if name}))

    def extend_scheme(self, actor: User) -> None:
        """Add the labels that the spans need. Call it in the transaction that publishes them."""
        present = set(scheme_of(self._project).kinds)
        for destination in self._destinations.values():
            if destination.to is not None and destination.to not in present:
                add_label(actor=actor, project=self._project, name=destination.to, kind=destination.kind)
                present.add(destination.to)

    def notices(self) -> list[str]:
        sentences = {
            How.SAME_KIND: "Labels that the scheme lacks became its label of the same kind",
            How.ADDED: "Labels added to the scheme (check their kinds on the Labels page)",
            How.DROPPED: "Labels dropped as asked, so their text is not marked",
        }
        found = []
        for how, sentence in sentences.items():
            labels = [self._described(label) for label in self._counts if self._destinations[label].how == how]
            if labels:
                more = f", and {len(labels) - _LISTED} more" if len(labels) > _LISTED else ""
                found.append(f"{sentence}: {', '.join(labels[:_LISTED])}{more}.")
        return found

    def _described(self, label: str) -> str:
        to = self._destinations[label].to
        return f"{label}{'' if to in (None, label) else f' → {to}'} ({counted(self._counts[label], 'span')})"

    def _decide(self, label: str) -> Destination:
        scheme = self._scheme
        for spelling in (label, label.casefold()):
            if spelling in self._chosen:
                to = self._chosen[spelling]
                if to is None:
                    return Destination(None, How.DROPPED, scheme.kind_of(label))
                if own := scheme.find(_tidy(to)):
                    return Destination(
                        own, How.SAME_NAME if own == scheme.find(label) else How.CHOSEN, scheme.kinds[own]
                    )
                return self._addition(to, label)
        if own := scheme.find(_tidy(label)):
            return Destination(own, How.SAME_NAME, scheme.kinds[own])
        kind = self._kind_of(label)
        alike = [own for own, own_kind in scheme.kinds.items() if own_kind == kind != Kind.OTHER]
        if alike:
            return Destination(next((own for own in alike if own in _CATCH_ALLS), alike[0]), How.SAME_KIND, kind)
        return self._addition(label, label)

    def _kind_of(self, label: str) -> Kind:
        words = re.sub(r"[\W_]+", "_", label.upper())
        kinds = map(self._scheme.kind_of, (label, words, _CATEGORY.sub("", words)))
        return next((kind for kind in kinds if kind != Kind.OTHER), Kind.OTHER)

    def _addition(self, name: str, label: str) -> Destination:
        name, kind = _tidy(name), self._kind_of(name)
        kind = self._kind_of(label) if kind == Kind.OTHER else kind
        return self._added.setdefault(name.casefold(), Destination(name, How.ADDED, kind))


def _tidy(name: str) -> str:
    """The name as a scheme can hold it."""
    return " ".join("".join(each if each.isprintable() else " " for each in name).split()) or "UNNAMED"
