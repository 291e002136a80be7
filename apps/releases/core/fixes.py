"""A reviewer's corrections: text that should have been replaced, and text that should not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from apps.corpora.core.coverage import leaks
from apps.corpora.core.folding import fold, matches
from apps.corpora.core.notes import Span
from apps.taggers.core.tokens import tokenize


@dataclass(frozen=True, slots=True)
class Correction:
    """With a `label` it is a miss, and without one a false tag. Accents and spacing never count."""

    text: str
    label: str = ""
    match_case: bool = False

    def places(self, text: str, spans: Sequence[Span], is_replaced: Callable[[str], bool]) -> list[Span]:
        """The spans that this adds or takes away. `is_replaced` says whether the policy replaces a label."""
        if not self.label:
            return [span for span in spans if self._fits(text[span.start : span.end])]
        found = [(start, end) for start, end in matches(text, self.text, len(text)) if self._fits(text[start:end])]
        # A token also ends where words run together, as in "RuizMRN".
        edges = {edge for token in tokenize(text) for edge in token} if found else set()
        whole = [Span(start, end, self.label) for start, end in found if start in edges and end in edges]
        return [span for span in leaks(text, whole, (s for s in spans if is_replaced(s.label))) if span not in spans]

    def applied(self, text: str, spans: Sequence[Span], is_replaced: Callable[[str], bool]) -> list[Span]:
        places = self.places(text, spans, is_replaced)
        return [*spans, *places] if self.label else [span for span in spans if span not in places]

    def _fits(self, written: str) -> bool:
        return fold(written) == fold(self.text) and (not self.match_case or _cases(written) == _cases(self.text))


def _cases(text: str) -> list[bool]:
    return [letter.isupper() for letter in text if letter.isalpha()]
