"""An original beside its release as HTML, with each replacement's entity and each finding marked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from apps.corpora.core.notes import Span
from apps.corpora.core.segments import Segment, segments
from apps.corpora.models import Label, Note
from apps.releases.core.alignment import aligned_lines, released_offset
from apps.releases.core.release import Released, Replacement
from apps.releases.models import Finding

_MISS = ""  # In place of a replacement's number.
_ENTITY_SHOWN = 4


@dataclass(frozen=True, slots=True)
class Pair:
    change: Replacement
    real: str
    surrogate: str
    score: float | None
    title: str
    colour: str

    @property
    def entity(self) -> str:
        return self.change.entity[:_ENTITY_SHOWN]


@dataclass(frozen=True, slots=True)
class Comparison:
    lines: list[tuple[SafeString, SafeString]]
    pairs: list[Pair]
    metadata: list[tuple[str, Any, Any]]  # Each released field's name, real value and released value.

    @property
    def replaced(self) -> int:
        return sum(not pair.change.kept for pair in self.pairs)


def compare(
    source: Note,
    released: Released,
    scores: Sequence[float | None],
    findings: Sequence[Finding],
    labels: Mapping[str, Label],
) -> Comparison:
    original, text, changes, pairs = source.text, released.note.text, released.replacements, []
    for change, score in zip(changes, scores, strict=True):
        label = labels.get(change.label)
        look = (label.title, label.colour) if label else (change.label, "grey")
        real, surrogate = original[change.start : change.end], text[change.released_start : change.released_end]
        pairs.append(Pair(change, real, surrogate, score, *look))
    misses = [Span(one.start, one.end, _MISS) for one in findings if one.is_miss and not one.field]
    left = [*misses, *(Span(c.start, c.end, str(at)) for at, c in enumerate(changes))]
    right = [
        *(span for miss in misses if (span := _in_release(miss, changes))),
        *(Span(c.released_start, c.released_end, str(at)) for at, c in enumerate(changes) if not c.kept),
    ]
    lines = [
        (
            _html(original, row.start, row.end, left, pairs),
            _html(text, row.released_start, row.released_end, right, pairs),
        )
        for row in aligned_lines(original, changes)
    ]
    return Comparison(lines, pairs, [(name, source.meta.get(name), new) for name, new in released.note.meta.items()])


def _in_release(miss: Span, changes: Sequence[Replacement]) -> Span | None:
    outside = (released_offset(offset, changes) for offset in range(miss.start, miss.end + 1))
    offsets = [offset for offset in outside if offset is not None]
    return Span(offsets[0], offsets[-1], _MISS) if len(offsets) > 1 else None


def _html(text: str, start: int, end: int, spans: Sequence[Span], pairs: Sequence[Pair]) -> SafeString:
    return mark_safe("".join(_segment(text, segment, pairs) for segment in segments(start, end, spans)))


def _segment(text: str, segment: Segment, pairs: Sequence[Pair]) -> str:
    # An HTML parser turns a bare carriage return into a line feed, but leaves its character reference alone.
    html = mark_safe(escape(text[segment.start : segment.end]).replace("\r", "&#13;"))
    span = next((span for span in segment.spans if span.label != _MISS), None)
    pair = pairs[int(span.label)] if span else None
    if span and pair:
        html = format_html(
            '<mark class="span hue-{}{}" data-pair="{}" data-entity="{}" data-label="{}">{}</mark>',
            pair.colour,
            " kept" if pair.change.kept else "",
            span.label,
            pair.change.entity,
            f"{pair.title} {'kept' if pair.change.kept else pair.entity}" if span.end == segment.end else "",
            html,
        )
    if (pair is None or pair.change.kept) and any(one.label == _MISS for one in segment.spans):
        return format_html('<mark class="missed" title="Perhaps a real identifier">{}</mark>', html)
    return html
