import html
import re

from hypothesis import given
from hypothesis import strategies as st

from apps.corpora.core.folding import fold, matches
from apps.corpora.core.notes import Span
from apps.corpora.core.segments import segments
from apps.corpora.templatetags.spans import marked

TEXTS = st.text("aAéÉe\u0301ßİ<>&\"'\r\n 🙂", min_size=1, max_size=30)


@st.composite
def texts_with_spans(draw):
    text = draw(TEXTS)
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    return text, [Span(start, end, "<X>") for start, end in draw(st.lists(edges, max_size=6))]


@given(texts_with_spans())
def test_overlapping_spans_show_the_text_once(case):
    text, spans = case
    assert html.unescape(re.sub(r"<[^>]*>", "", marked(text, spans, {}, "e"))) == text


@given(texts_with_spans())
def test_each_segment_lists_exactly_the_spans_that_cover_it(case):
    text, spans = case
    for segment in segments(0, len(text), spans):
        assert sorted(segment.spans) == sorted(s for s in spans if s.start <= segment.start and segment.end <= s.end)


@given(TEXTS, TEXTS)
def test_whatever_search_finds_is_highlighted(text, query):
    found = matches(text, query)
    assert bool(found) == bool(fold(query) and fold(query) in fold(text))
    assert all(fold(query) in fold(text[start:end]) for start, end in found)
