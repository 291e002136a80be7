"""Leading a language model to use given terms, in places where they fit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from apps.synthesis.core.cohort import Labels
from apps.synthesis.core.language.decoding import Draft
from apps.synthesis.core.language.models import LanguageModel
from apps.synthesis.core.language.writing import ModelWriter
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.prompts import SteeredPrompts
from apps.synthesis.core.terms.drawing import Terms

# The push starts from nothing after each term, and is whole this many tokens later. Otherwise terms come as a list.
_RAMP_TOKENS = 6
_MARKUP = re.compile(r"[\n\r\t#*|<>{}\[\]_\\@`\"“”?!]|http|www")


class TermGuide:
    """Raises the first token of every term that is yet to be used. Once one is drawn, the rest of its term follows."""

    def __init__(self, model: LanguageModel, terms: Sequence[str], strength: float, least_tokens: int) -> None:
        self._waiting = [tokens for term in terms if (tokens := _after_space(model, term))]
        self._strength, self._least_tokens, self._end = strength, least_tokens, model.end
        self._since = 0

    def adjust(self, logits: torch.Tensor, written: Sequence[int]) -> None:
        if len(written) < self._least_tokens:
            logits[self._end] = -1e4
        if self._waiting:
            firsts = list({tokens[0] for tokens in self._waiting})
            logits[firsts] += self._strength * min(self._since / _RAMP_TOKENS, 1)

    def follow(self, token: int) -> Sequence[int]:
        self._since += 1
        for at, tokens in enumerate(self._waiting if self._strength else ()):
            if tokens[0] == token:
                self._since = 0
                return self._waiting.pop(at)[1:]
        return ()


class SteeredWriter(ModelWriter):
    def __init__(self, plan: Plan, adapters: Part, terms: Terms) -> None:
        self._prompts, self._terms, self._is_tuned = SteeredPrompts(plan), terms, bool(adapters.arrays)
        super().__init__(plan, adapters, self._prompts)

    def write(self, labels: Sequence[Labels], settings: Mapping[str, Any], rng: np.random.Generator) -> Iterator[str]:
        def start(own: Labels) -> Draft:
            terms = self._terms.draw(own, settings["note_terms"], rng)
            draft = self.draft(own, self._prompts.around(own, terms), settings)
            draft.guide = TermGuide(self.model, terms, settings["steering"], settings["note_tokens"] // 2)
            if not self._is_tuned:
                draft.longest_repeat = 4
                # Left to itself, a model that has seen no notes writes an article about the terms.
                draft.begin(self.model.encode(self._prompts.opening(rng)))
            return draft

        return self.complete(labels, start, settings, rng, None if self._is_tuned else self._markup)

    @cached_property
    def _markup(self) -> torch.Tensor:
        """Tokens that lead out of prose, into headings, lists, links and chat."""
        pieces = self.model.tokenizer.decode_batch([[token] for token in range(len(self.model.head))])
        found = [at for at, piece in enumerate(pieces) if at != self.model.end and (not piece or _MARKUP.search(piece))]
        return torch.tensor(found, dtype=torch.long, device=self.model.device)


def _after_space(model: LanguageModel, term: str) -> list[int]:
    """A term's tokens within a sentence. Tokenizers differ in how they treat a space at the start of a text."""
    return model.encode(f"a {term}")[len(model.encode("a")) :]
