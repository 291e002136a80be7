"""What a language model is shown before a note. Stored adapters were tuned on these words, so they must not change."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from apps.synthesis.core.cohort import Labels
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.terms.words import count_words, rarity

_TERMS_IN_TRAINING = 6


@dataclass(frozen=True, slots=True)
class _Wording:
    title: str
    terms: str
    note: str
    openings: tuple[str, ...]


_WORDINGS = {
    "en": _Wording(
        "Hospital chart",
        "Keywords",
        "Note",
        (
            "HISTORY OF PRESENT ILLNESS: The patient is a",
            "HISTORY: The patient is a",
            "INDICATIONS FOR PROCEDURE: The patient is a",
            "DESCRIPTION OF PROCEDURE: The patient was",
            "HOSPITAL COURSE: The patient was admitted for",
            "SUBJECTIVE: The patient presents with",
        ),
    ),
    "es": _Wording(
        "Caso clínico",
        "Palabras clave",
        "Informe",
        ("Paciente de", "Mujer de", "Varón de", "El paciente acude por", "La paciente ingresa por"),
    ),
}


@dataclass(frozen=True, slots=True)
class LabelPrompts:
    plan: Plan

    def __call__(self, labels: Labels, text: str, opens: bool) -> str:
        return f"{_named(self.plan, labels)}{':' if opens else '...'}\n"


@dataclass(frozen=True, slots=True)
class SteeredPrompts:
    plan: Plan

    def __call__(self, labels: Labels, text: str, opens: bool) -> str:
        """In tuning, a chunk is prompted with its own rarest words, so the model learns to write around terms."""
        rarest = heapq.nlargest(_TERMS_IN_TRAINING, count_words(text), lambda word: rarity(word, self.plan.language))
        return self.around(labels, sorted(rarest), opens=opens)

    def around(self, labels: Labels, terms: Sequence[str], *, opens: bool = True) -> str:
        words = _WORDINGS[self.plan.language]
        title = f"{words.title}: {_named(self.plan, labels)}" if labels else words.title
        return f"{title}\n{words.terms}: {', '.join(terms)}\n{words.note}{':' if opens else '...'}\n"

    def opening(self, rng: np.random.Generator) -> str:
        return str(rng.choice(_WORDINGS[self.plan.language].openings))


def _named(plan: Plan, labels: Labels) -> str:
    return ", ".join(plan.label_values[place] for place in labels)
