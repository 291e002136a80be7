"""Looking for identifiers that every annotator missed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from apps.annotation.core.mentions import untagged_mentions
from apps.corpora.core.coverage import leaks
from apps.corpora.core.notes import Span

PATIENT, TAGGER = "patient", "tagger"

SURE = 0.9
# Shorter strings, such as an age or an initial, turn up everywhere by chance.
SHORTEST = 3


def tagged_strings(notes: Iterable[tuple[str, Iterable[Span]]]) -> dict[str, str]:
    """Each string that is tagged in these notes, with the label that it has most often."""
    labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, spans in notes:
        for span in spans:
            labels[" ".join(text[span.start : span.end].split())][span.label] += 1
    return {string: counts.most_common(1)[0][0] for string, counts in labels.items() if len(string) >= SHORTEST}


def tagged_elsewhere(text: str, gold: Sequence[Span], strings: dict[str, str]) -> list[Span]:
    """Untagged mentions of `strings`. Where two overlap, the longer is the one to look at."""
    found: list[Span] = []
    folded = text.casefold()
    for string in sorted(strings, key=len, reverse=True):
        if string.split()[0].casefold() in folded:
            found += untagged_mentions(text, string, strings[string], [*gold, *found])
    return sorted(found)


def sure_and_lacking(text: str, gold: Sequence[Span], predicted: Iterable[Span]) -> list[Span]:
    """The spans that a tagger is sure of, and of which gold leaves any letter or digit uncovered."""
    return leaks(text, [span for span in predicted if (span.score or 0) >= SURE], gold)
