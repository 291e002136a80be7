"""Cutting notes into the rows that a model learns from."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch

from apps.synthesis.core.cohort import Labels, Patient, Record
from apps.synthesis.core.language.models import LanguageModel

# What precedes a chunk, given its note's labels, its own text, and whether it opens the note.
Prompter = Callable[[Labels, str, bool], str]

IGNORED = -1
# Every synthetic note needs an opening, so openings are learnt more than their share.
_OPENING_SHARE = 0.4
_OS = random.SystemRandom()


@dataclass(frozen=True, slots=True)
class Chunk:
    """The model is scored on `tokens` only."""

    prompt: Sequence[int]
    tokens: Sequence[int]
    labels: Labels = ()

    def __len__(self) -> int:
        return len(self.prompt) + len(self.tokens) - 1


@dataclass(frozen=True, slots=True)
class Chunker:
    model: LanguageModel
    prompter: Prompter
    length: int

    def all_of(self, record: Record) -> Iterator[Chunk]:
        """The note's own tokens, with no end-of-text token."""
        tokens = self.model.encode(record.text)
        return (self._chunk(record, tokens, start) for start in range(0, len(tokens), self.length))

    def draw(self, patient: Patient, most: int) -> list[Chunk]:
        """Up to `most` different chunks. Only the notes that are drawn are tokenised."""
        records = _OS.sample(list(patient), min(most, len(patient)))
        chunks = []
        for turn, record in enumerate(records):
            tokens = [*self.model.encode(record.text), self.model.end]
            starts = list(range(self.length, len(tokens) - 1, self.length))
            _OS.shuffle(starts)
            starts.insert(0 if _OS.random() < _OPENING_SHARE else len(starts), 0)
            share = len(range(turn, most, len(records)))
            chunks += [self._chunk(record, tokens, start) for start in starts[:share]]
        return chunks

    def _chunk(self, record: Record, tokens: list[int], start: int) -> Chunk:
        own = tokens[start : start + self.length]
        prompt = encode_prompt(self.model, self.prompter(record.labels, self.model.decode(own), not start), self.length)
        return Chunk(prompt, own, record.labels)


def encode_prompt(model: LanguageModel, text: str, room: int) -> list[int]:
    """Cut at the front, if that is needed to leave `room` tokens of the context."""
    tokens = model.encode(text)
    return [model.start, *tokens[max(len(tokens) + 1 + room - model.context, 0) :]]


def stacked(chunks: Sequence[Chunk], device: torch.device, length: int = 0) -> tuple[torch.Tensor, torch.Tensor]:
    """The inputs, padded to at least `length`, and the token that should follow each, or `IGNORED`."""
    inputs = torch.zeros(len(chunks), max(length, *map(len, chunks)), dtype=torch.long)
    targets = torch.full_like(inputs, IGNORED)
    for row, chunk in enumerate(chunks):
        inputs[row, : len(chunk)] = torch.tensor([*chunk.prompt, *chunk.tokens][:-1], dtype=torch.long)
        targets[row, len(chunk.prompt) - 1 : len(chunk)] = torch.tensor(chunk.tokens, dtype=torch.long)
    return inputs.to(device), targets.to(device)
