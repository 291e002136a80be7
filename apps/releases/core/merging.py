"""Turns a note's spans into stretches that do not overlap, each to be replaced whole."""

from collections.abc import Iterable
from operator import attrgetter

from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.schemes import Scheme
from apps.surrogates.core.policies import Action, Policy

# How much of the original each action lets through.
_LENIENCE = {Action.GENERALISE: 1, Action.KEEP: 2}


def merge_spans(spans: Iterable[Span], scheme: Scheme, policy: Policy) -> list[Span]:
    """Each run of overlapping spans becomes one, in the order of the text.

    Its label is that of the longest span among those that the policy treats most strictly, so that a kept label never
    shields a replaced one.
    """

    def precedence(span: Span) -> tuple[int, int, bool, str]:
        kind = scheme.kind_of(span.label)
        return _LENIENCE.get(policy.actions[kind], 0), span.start - span.end, kind == Kind.OTHER, span.label

    runs: list[list[Span]] = []
    end = 0
    for span in sorted(spans, key=attrgetter("start")):
        if span.start < end:
            runs[-1].append(span)
        else:
            runs.append([span])
        end = max(end, span.end)
    return [run[0] if len(run) == 1 else _joined(run, min(run, key=precedence).label) for run in runs]


def _joined(run: list[Span], label: str) -> Span:
    """As sure as its surest part."""
    scores = [span.score for span in run if span.score is not None]
    return Span(run[0].start, max(span.end for span in run), label, max(scores) if len(scores) == len(run) else None)
