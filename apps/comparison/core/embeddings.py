"""Texts as vectors, for MAUVE."""

from collections.abc import Sequence

import numpy as np

from apps.base.core.progress import Progress, unwatched
from apps.comparison.core.ngrams import weighted_phrases
from apps.ml import pretrained
from apps.ml.devices import choose_device
from apps.stats.intervals import Floats

_DIMENSIONS = 32
# With pairs weighing no more than words, notes in scrambled order scored about 0.5.
_PAIRS_WEIGHT = 2
_PIECES, _BATCH = 256, 8


def quick_embedding(texts: Sequence[str]) -> Floats:
    """Latent semantic analysis of these very texts: of their words for the topics, and of pairs for the word order."""
    from scipy.sparse import hstack
    from sklearn.utils.extmath import randomized_svd

    blocks = weighted_phrases(texts)
    if not blocks:
        return np.zeros((len(texts), 1))
    features = hstack([blocks[0], *(_PAIRS_WEIGHT * pairs for pairs in blocks[1:])], format="csr")
    left, spreads, _ = randomized_svd(features, min(_DIMENSIONS, *features.shape), random_state=0)
    return np.asarray(left * spreads)


class PretrainedEmbedder:
    """The mean of a model's last states over the start of a text. A text that comes again is not embedded again."""

    def __init__(self, name: str) -> None:
        config = pretrained.load_config(name)
        if getattr(config, "is_encoder_decoder", False) or not hasattr(config, "vocab_size"):
            raise pretrained.ModelError(f"the model {name} is neither an encoder of text nor a language model")
        self._tokenizer, self._device = pretrained.load_tokenizer(name), choose_device()
        # RoBERTa's positions start at 2.
        self._tokenizer.enable_truncation(min(_PIECES, getattr(config, "max_position_embeddings", 514) - 2))
        self._model = pretrained.load_model(name, "AutoModel", config).to(self._device).eval()
        self._known: dict[str, Floats] = {}

    def embed(self, texts: Sequence[str], progress: Progress = unwatched) -> Floats:
        import torch

        new = sorted((text for text in dict.fromkeys(texts) if text not in self._known), key=len)
        for start in range(0, len(new), _BATCH):
            progress("Embedding notes", start, len(new))
            batch = new[start : start + _BATCH]
            rows = [torch.tensor(self._tokenizer.encode(text).ids or [0]) for text in batch]
            pieces = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self._device)
            mask = (torch.arange(pieces.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]).to(self._device)
            with torch.no_grad():
                states = self._model(input_ids=pieces, attention_mask=mask.long()).last_hidden_state
            means = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            self._known.update(zip(batch, means.double().cpu().numpy(), strict=True))
        return np.array([self._known[text] for text in texts])
