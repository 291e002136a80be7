"""The harmless words that a tagger tagged."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from apps.corpora.core.coverage import WORD, words_under
from apps.corpora.core.folding import fold
from apps.corpora.core.notes import Span
from apps.taggers.core.eponyms import is_eponym
from apps.taggers.core.wordlists import own_list


def over_scrubbed(text: str, gold: Iterable[Span], predicted: Iterable[Span]) -> Iterator[Span]:
    """Each run of words that one span tagged and that gold does not touch, with that span's label."""
    identifying = words_under(text, gold)
    for span in sorted(set(predicted)):
        for inside_gold, run in groupby(sorted(words_under(text, [span])), key=identifying.__contains__):
            starts = list(run)
            if not inside_gold and (last := WORD.match(text, starts[-1])):
                yield Span(starts[0], last.end(), span.label)


def is_medical(text: str, span: Span) -> bool:
    """Whether these words are known as an eponym or a word of the clinic. Many medical terms are in no list."""
    words = list(WORD.finditer(text, span.start, span.end))
    return any(is_eponym(text, *word.span()) for word in words) or all(
        fold(word[0]) in own_list("eponyms") or fold(word[0]) in own_list("clinical-words") for word in words
    )
