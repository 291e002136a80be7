"""Sampling many texts at once, with a key-value cache."""

import inspect
import math
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import torch

from apps.ml.pretrained import ModelError
from apps.synthesis.core.language.caches import new_cache
from apps.synthesis.core.language.costs import GPU_BATCHES
from apps.synthesis.core.language.models import LanguageModel
from apps.synthesis.core.parts import NO_NUMBERS

_CACHE_BYTES = 900 << 20
_MOST_ROWS = 128


class Guide(Protocol):
    """Has a say in each token of one text."""

    def adjust(self, logits: torch.Tensor, written: Sequence[int]) -> None: ...

    def follow(self, token: int) -> Sequence[int]:
        """Learn which token was drawn, and name any that must come after it."""


@dataclass(slots=True)
class Draft:
    """`shift` is added to the model's last state, before the head.

    Small models fall into loops, so no run of more than `longest_repeat` tokens may come twice.
    """

    prompt: Sequence[int]
    shift: torch.Tensor
    guide: Guide | None = None
    longest_repeat: int = 16
    written: list[int] = field(default_factory=list)
    has_ended: bool = False
    _forced: deque[int] = field(default_factory=deque)
    _followers: defaultdict[tuple[int, ...], list[int]] = field(default_factory=lambda: defaultdict(list))

    def begin(self, tokens: Sequence[int]) -> None:
        """Have the text open with these."""
        self._forced.extend(tokens)

    def adjust(self, logits: torch.Tensor) -> None:
        if self.guide:
            self.guide.adjust(logits, self.written)
        if repeats := self._followers.get(tuple(self.written[-self.longest_repeat :])):
            logits[repeats] = -1e4

    def advance(self, position: int, drawn: int, end: int) -> int:
        """The token at `position`. A prompt longer than the batch's shortest is fed here, so no row needs padding."""
        if position < len(self.prompt):
            return self.prompt[position]
        if self._forced:
            drawn = self._forced.popleft()
        elif drawn == end:
            self.has_ended = True
            return end
        elif self.guide:
            self._forced.extend(self.guide.follow(drawn))
        self._followers[tuple(self.written[-self.longest_repeat :])].append(drawn)
        self.written.append(drawn)
        return drawn


def batch_rows(model: LanguageModel, length: int) -> int:
    row_bytes = 2 * model.shape.layers * model.shape.cache_width * model.head.element_size() * length
    scale = GPU_BATCHES if model.head.is_cuda else 1
    return max(min(scale * _CACHE_BYTES // row_bytes, scale * _MOST_ROWS), 1)


def complete(
    model: LanguageModel,
    drafts: Sequence[Draft],
    settings: Mapping[str, Any],
    seed: int,
    banned: torch.Tensor | None = None,
) -> Iterator[None]:
    """Fill in each draft's `written`, yielding after every token so that the caller can stop."""
    most, device = settings["note_tokens"], model.device
    rng = torch.Generator(device).manual_seed(seed)
    position, longest = min(len(each.prompt) for each in drafts), max(len(each.prompt) for each in drafts)
    cache = new_cache(model.shape.layers, longest + most)
    cache_name = "cache" if "cache" in inspect.signature(model.body.forward).parameters else "past_key_values"
    rows, inputs = list(drafts), [list(each.prompt[:position]) for each in drafts]

    def is_open(draft: Draft) -> bool:
        return not draft.has_ended and len(draft.written) < most

    while open_rows := [at for at, draft in enumerate(rows) if is_open(draft)]:
        with torch.inference_mode():
            if len(open_rows) <= 0.8 * len(rows):
                cache.batch_select_indices(torch.tensor(open_rows, device=device))
                rows, inputs = [rows[at] for at in open_rows], [inputs[at] for at in open_rows]
            output = model.body(input_ids=torch.tensor(inputs, device=device), use_cache=True, **{cache_name: cache})
            states = output.last_hidden_state[:, -1].float() + torch.stack([draft.shift for draft in rows])
            logits = (states.to(model.head.dtype) @ model.head.T).float()
            if banned is not None:
                logits.index_fill_(1, banned, -1e4)
            for draft, own in zip(rows, logits, strict=True):
                draft.adjust(own)
            _penalise_repeats(logits, rows, settings["repeat_penalty"])
            drawn = sample(logits, settings, rng).tolist()
        inputs = [
            [draft.advance(position, token, model.end) if is_open(draft) else model.end]
            for draft, token in zip(rows, drawn, strict=True)
        ]
        position += 1
        yield


def _penalise_repeats(logits: torch.Tensor, drafts: Sequence[Draft], penalty: float) -> None:
    """Tokenizers number their commonest tokens first, and those are spared: prose must repeat "the" and its commas."""
    common = logits.shape[1] // 50
    uses = [(row, token) for row, draft in enumerate(drafts) for token in draft.written if token >= common]
    if uses and penalty:
        rows, tokens = torch.tensor(uses, device=logits.device).T
        logits.index_put_((rows, tokens), logits.new_tensor(-penalty), accumulate=True)


def sample(logits: torch.Tensor, settings: Mapping[str, Any], rng: torch.Generator) -> torch.Tensor:
    """Temperature, then top-k, then top-p."""
    best, tokens = logits.topk(min(settings["top_k"] or logits.shape[1], logits.shape[1]))
    best = best / settings["temperature"]
    if not best[:, 0].isfinite().all():  # NaN is sorted first too.
        raise ModelError(NO_NUMBERS)
    if settings["top_p"] < 1:
        chances = best.softmax(dim=1)
        best = best.masked_fill(chances.cumsum(dim=1) - chances >= settings["top_p"], -math.inf)
    return tokens.gather(1, torch.multinomial(best.softmax(dim=1), 1, generator=rng))[:, 0]
