"""A trained generator. It holds no notes, so nothing done with it costs any more privacy."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.corpora.core.notes import Note
from apps.ml.memory import memory_explained
from apps.synthesis.core.cohort import Labels, recorded
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.labels import draw_labels
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import SYNTHETIC_MARK, Plan
from apps.synthesis.core.protocol import Scorer, Writer
from apps.synthesis.core.statement import Statement
from apps.taggers.core.settings import SettingError, resolve

_AT_ONCE = 4096


@dataclass(frozen=True)
class Generator:
    plan: Plan
    statement: Statement
    parts: Mapping[str, Part]

    def generate(
        self,
        count: int,
        *,
        label: str | None = None,
        sampling: Mapping[str, Any] | None = None,
        seed: int | None = None,
        progress: Progress = unwatched,
    ) -> Iterator[Note]:
        """Notes whose `meta` has `synthetic` and the label field. Labels follow their noisy counts, unless given.

        `sampling` overrides the plan's sampling settings. The seed fixes only the writing, never the noise.
        """
        if count < 1:
            raise SettingError("the count of notes must be at least 1", "count")
        if label is not None and label not in self.plan.label_values:
            raise SettingError("the label is not one of the generator's values", "label")
        allowed = [replace(each, default=self.plan.settings[each.name]) for each in ENGINES[self.plan.engine].sampling]
        settings = {**self.plan.settings, **resolve(allowed, sampling or {})}
        return self._notes(count, label, settings, np.random.default_rng(seed), progress)

    def losses(self, notes: Iterable[Note], progress: Progress = unwatched) -> list[tuple[float, int]]:
        """Each note's negative log-likelihood in nats given its label, and its count of tokens.

        Blank notes are skipped. For real notes these are confidential.
        """
        if not isinstance(self._writer, Scorer):
            raise ClinSynthError(f"the {self.plan.engine} engine is no language model, so it has no perplexity")
        return self._writer.losses([record for _, record in recorded(notes, self.plan)], progress)

    def perplexity(self, notes: Iterable[Note], progress: Progress = unwatched) -> float:
        return perplexity_of(self.losses(notes, progress))

    @cached_property
    def _writer(self) -> Writer:
        return ENGINES[self.plan.engine].module.read(self.plan, self.parts)

    def _notes(
        self, count: int, label: str | None, settings: Mapping[str, Any], rng: np.random.Generator, progress: Progress
    ) -> Iterator[Note]:
        done = 0
        progress("Writing notes", done, count)
        with memory_explained("writing notes", "ask for shorter notes, or use a smaller model"):
            for start in range(0, count, _AT_ONCE):
                labels = self._labels(min(_AT_ONCE, count - start), label, rng)
                for text in self._writer.write(labels, settings, rng):
                    if text:
                        done += 1
                        name = f"synthetic-{done:06d}"
                        yield Note(name, text, name, meta=self._meta(labels[done - start - 1]))
                    progress("Writing notes", done, count)

    def _labels(self, count: int, label: str | None, rng: np.random.Generator) -> list[Labels]:
        if label is not None:
            return [(self.plan.label_values.index(label),)] * count
        return draw_labels(self.parts["labels"], count, rng) if self.plan.label_field else [()] * count

    def _meta(self, labels: Labels) -> dict[str, Any]:
        if not self.plan.label_field:
            return {SYNTHETIC_MARK: True}
        values = [self.plan.label_values[place] for place in labels]
        return {
            self.plan.label_field: values if self.parts["labels"].facts["has_lists"] else values[0],
            SYNTHETIC_MARK: True,
        }


def perplexity_of(losses: Iterable[tuple[float, int]]) -> float:
    nats, tokens = np.array([(0.0, 0), *losses]).sum(axis=0)
    if not tokens:
        raise ClinSynthError("perplexity needs at least one note with some text")
    return math.exp(nats / tokens)
