"""From several annotators' versions of a note to one draft of its gold."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from apps.annotation.core.marks import Mark, overlap
from apps.corpora.core.notes import Span

# Each annotator's spans, by their id.
Versions = Mapping[str, Collection[Span]]

EARLIER = "earlier"


@dataclass(frozen=True, slots=True)
class Conflict:
    """A stretch of text on which the annotators differ, with what each has there."""

    start: int
    end: int
    versions: dict[str, list[Span]]


def clusters(spans: Iterable[Span]) -> list[list[Span]]:
    """Groups of spans that overlap, directly or through others."""
    groups: list[list[Span]] = []
    reach = 0
    for span in sorted(spans):
        if not groups or span.start >= reach:
            groups.append([])
        groups[-1].append(span)
        reach = max(reach, span.end)
    return groups


def agreed(versions: Versions) -> set[Span]:
    return set.intersection(*map(set, versions.values())) if versions else set()


def disputed(versions: Versions) -> set[Span]:
    return {span for spans in versions.values() for span in spans} - agreed(versions)


def union(versions: Versions) -> list[Span]:
    """All that anyone tagged. Spans that overlap become one, with the label of the longest."""
    return [
        Span(group[0].start, max(span.end for span in group), max(group, key=lambda span: span.end - span.start).label)
        for group in clusters({span for spans in versions.values() for span in spans})
    ]


def conflicts(versions: Versions) -> list[Conflict]:
    own = {who: set(spans) for who, spans in versions.items()}
    return [
        Conflict(
            group[0].start,
            max(span.end for span in group),
            {who: [span for span in group if span in spans] for who, spans in own.items()},
        )
        for group in clusters(disputed(versions))
    ]


def first_draft(versions: Versions) -> list[Mark]:
    """What everyone agrees on is accepted, and the rest waits for a decision."""
    return sorted([*map(Mark.of, agreed(versions)), *(Mark.of(span, unconfirmed=True) for span in disputed(versions))])


def redraft(marks: Sequence[Mark], before: Versions, now: Versions) -> list[Mark]:
    """After annotators have changed their work: decisions stand, except where the text they are about was touched."""
    changed = {span for who in {*before, *now} for span in set(before.get(who, ())) ^ set(now.get(who, ()))}
    annotated = {span for spans in (*before.values(), *now.values()) for span in spans}
    reopened = {
        span
        for group in clusters(annotated | {mark.span for mark in marks})
        if not changed.isdisjoint(group)
        for span in group
    }
    draft = [mark for mark in marks if mark.span not in reopened]
    draft += [mark for mark in first_draft(now) if mark.span in reopened]
    own = [mark for mark in marks if mark.span in reopened - annotated and not mark.unconfirmed]
    return sorted(draft + [Mark.of(mark.span, unconfirmed=True, source=EARLIER) for mark in own])


def with_proposals(marks: Sequence[Mark], proposals: Iterable[Mark]) -> list[Mark]:
    return sorted([*marks, *(new for new in proposals if not any(overlap(new, mark) for mark in marks))])


def attributed(marks: Iterable[Mark], versions: Versions, adjudicator: str | None) -> list[dict[str, Any]]:
    """Gold spans, each with who made it, who settled it and how."""
    own = {who: set(spans) for who, spans in versions.items()}
    gold = []
    for mark in sorted(marks):
        makers = sorted(who for who, spans in own.items() if mark.span in spans)
        settler = mark.by or adjudicator
        if settler and (mark.by or len(makers) < max(len(own), 2)):
            how = "adjudication"
        else:
            how = "agreement" if len(makers) > 1 else "single"
        credit: dict[str, Any] = {
            "made_by": list[str | None](makers) or [settler],
            "settled_by": settler,
            "settled_how": how,
        }
        gold.append(mark.span.as_dict() | credit | ({"source": mark.source} if mark.source else {}))
    return gold
