"""A language model with its adapters folded in, which writes notes and scores them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch

from apps.base.core.progress import Progress, unwatched
from apps.ml.pretrained import ModelError
from apps.synthesis.core.cohort import Labels, Record
from apps.synthesis.core.endings import finished
from apps.synthesis.core.language.chunks import Chunker, Prompter, encode_prompt, stacked
from apps.synthesis.core.language.decoding import Draft, batch_rows, complete
from apps.synthesis.core.language.losses import row_losses
from apps.synthesis.core.language.models import LanguageModel, check_length, load_language_model
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan

_SCORED_TOKENS = 256
_ATTEMPTS = 20


class ModelWriter:
    """`adapters` with no arrays leaves the model as it is."""

    def __init__(self, plan: Plan, adapters: Part, prompter: Prompter) -> None:
        self.model = load_language_model(plan.settings["base_model"], adapters.facts["fingerprint"])
        self._prompter = prompter
        self._vectors = torch.zeros(len(plan.label_values) or 1, self.model.shape.width, device=self.model.device)
        if adapters.arrays:
            from apps.synthesis.core.language.adapters import Adapted

            adapted = Adapted(self.model, plan)
            adapted.restore(adapters.arrays)
            self._vectors = adapted.merge()

    def write(self, labels: Sequence[Labels], settings: Mapping[str, Any], rng: np.random.Generator) -> Iterator[str]:
        return self.complete(
            labels, lambda own: self.draft(own, self._prompter(own, "", True), settings), settings, rng
        )

    def losses(self, records: Sequence[Record], progress: Progress) -> list[tuple[float, int]]:
        return _losses(self.model, self._prompter, self._shift, records, progress)

    def draft(self, labels: Labels, prompt: str, settings: Mapping[str, Any]) -> Draft:
        shift = self._shift(labels)
        if labels:
            # What sets this label apart from the others is stretched, as in classifier-free guidance.
            shift = shift + (settings["label_strength"] - 1) * (shift - self._vectors.mean(dim=0))
        return Draft(encode_prompt(self.model, prompt, settings["note_tokens"]), shift)

    def complete(
        self,
        labels: Sequence[Labels],
        start: Callable[[Labels], Draft],
        settings: Mapping[str, Any],
        rng: np.random.Generator,
        banned: torch.Tensor | None = None,
    ) -> Iterator[str]:
        """As `Writer.write`. A draft that comes out blank is started again."""
        check_length(settings["base_model"], self.model.context, "note_tokens", settings["note_tokens"])
        most, rest = batch_rows(self.model, settings["note_tokens"] + 64), iter(labels)
        size = -(-len(labels) // -(-len(labels) // most))  # Even batches, since a small last one would be slow.
        while batch := list(islice(rest, size)):
            texts = [""] * len(batch)
            for _ in range(_ATTEMPTS):
                if drafts := {at: start(own) for at, own in enumerate(batch) if not texts[at]}:
                    for _ in complete(self.model, list(drafts.values()), settings, int(rng.integers(2**62)), banned):
                        yield ""
                    for at, draft in drafts.items():
                        texts[at] = finished(self.model.decode(draft.written), has_ended=draft.has_ended)
            if not all(texts):
                raise ModelError("the model writes only blank notes; train it again with a lower learning rate")
            yield from texts

    def _shift(self, labels: Labels) -> torch.Tensor:
        return self._vectors[list(labels)].sum(dim=0) / max(len(labels), 1)


def reference_losses(name: str, texts: Sequence[str], progress: Progress = unwatched) -> list[tuple[float, int]]:
    """As `Generator.losses`, under a model as it was published."""
    model = load_language_model(name)
    nothing = torch.zeros(model.shape.width, device=model.device)
    return _losses(model, lambda *_: "", lambda _: nothing, [Record(text) for text in texts], progress)


def _losses(
    model: LanguageModel,
    prompter: Prompter,
    shift: Callable[[Labels], torch.Tensor],
    records: Sequence[Record],
    progress: Progress,
) -> list[tuple[float, int]]:
    # The prompt is never shown the text that it is to predict.
    chunker = Chunker(
        model, lambda labels, _, opens: prompter(labels, "", opens), min(_SCORED_TOKENS, model.context * 3 // 4)
    )
    found = []
    for done, record in enumerate(records):
        nats, tokens, rest = 0.0, 0, chunker.all_of(record)
        while chunks := list(islice(rest, 4)):
            progress("Scoring notes", done, len(records))
            inputs, targets = stacked(chunks, model.device)
            with torch.inference_mode():
                hidden = model.body(input_ids=inputs, use_cache=False).last_hidden_state.float() + shift(record.labels)
                nats += float(row_losses(hidden, targets, model.head).sum())
            tokens += sum(len(chunk.tokens) for chunk in chunks)
        found.append((nats, tokens))
    return found
