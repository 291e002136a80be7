"""The layers of the `bilstm` engine (after Lample and others, 2016)."""

import torch
from torch import Tensor, nn

FEATURE_WIDTH = 64
_CHARACTER_WIDTH, _SPELLING_WIDTH, _WORD_WIDTH, _GAP_WIDTH = 32, 48, 64, 8


class BiLstm(nn.Module):
    """Reads padded rows both ways, and never reads padding first. Packed sequences would do, but are slow on a CPU."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(inputs, hidden, batch_first=True)
        self.backwards = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        steps, row = (torch.arange(size, device=rows.device) for size in (rows.shape[1], len(rows)))
        mirrored = row[:, None] * len(steps) + (lengths[:, None] - 1 - steps) % len(steps)

        def mirror(values: Tensor) -> Tensor:
            return nn.functional.embedding(mirrored, values.flatten(0, 1))

        return self.forwards(rows)[0], mirror(self.backwards(mirror(rows))[0])


class Layers(nn.Module):
    """A token is its spelling, its word, the gap before it and its features. Number 0 is the unknown of each."""

    def __init__(self, characters: int, words: int, hidden: int, tags: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(characters + 1, _CHARACTER_WIDTH)
        self.spelling = BiLstm(_CHARACTER_WIDTH, _SPELLING_WIDTH)
        self.words = nn.Embedding(words + 1, _WORD_WIDTH)
        nn.init.normal_(self.words.weight, std=0.1)
        self.gaps = nn.Embedding(4, _GAP_WIDTH)
        self.context = BiLstm(2 * _SPELLING_WIDTH + _WORD_WIDTH + _GAP_WIDTH + FEATURE_WIDTH, hidden)
        self.dropout = nn.Dropout(0.35)
        self.output = nn.Linear(2 * hidden, tags)

    def spell(self, characters: Tensor, lengths: Tensor) -> Tensor:
        """A vector for each word, from the last state in each direction."""
        forwards, backwards = self.spelling(self.characters(characters), lengths)
        return torch.cat([forwards[torch.arange(len(lengths), device=lengths.device), lengths - 1], backwards[:, 0]], 1)

    def forward(self, spellings: Tensor, words: Tensor, gaps: Tensor, vectors: Tensor, lengths: Tensor) -> Tensor:
        tokens = self.dropout(torch.cat([spellings, self.words(words), self.gaps(gaps), vectors], 1))
        real = torch.arange(-(-int(lengths.max()) // 4) * 4, device=lengths.device) < lengths[:, None]
        rows = tokens.new_zeros((*real.shape, tokens.shape[1]))
        rows[real] = tokens
        scores: Tensor = self.output(self.dropout(torch.cat(self.context(rows, lengths), 2)[real]))
        return scores
