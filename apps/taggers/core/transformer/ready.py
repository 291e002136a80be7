"""A ready token classifier, run as it is, with its labels mapped to the scheme."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from apps.corpora.core.kinds import Kind
from apps.corpora.core.schemes import Scheme
from apps.ml import pretrained
from apps.ml.precision import lower_precision
from apps.taggers.core.learning.chain_model import decode, scores_of
from apps.taggers.core.learning.passages import Passage, Reading
from apps.taggers.core.learning.tagger import Learnt
from apps.taggers.core.learning.torch_network import TorchNetwork, arrays_of, restore
from apps.taggers.core.learning.windows import Window
from apps.taggers.core.transformer.details import describe, precision_of
from apps.taggers.core.transformer.label_maps import map_classes
from apps.taggers.core.transformer.pieces import Splitter

_CLASS = "AutoModelForTokenClassification"


def adopt(scheme: Scheme, settings: Mapping[str, Any]) -> Learnt:
    """A copy of the classifier that needs neither the hub nor its folder again."""
    name = settings["base_model"]
    config = pretrained.load_config(name)
    if not any(kind.endswith("ForTokenClassification") for kind in config.architectures or ()):
        raise pretrained.ModelError(
            f"the model {name} is not a token classifier, so it cannot be run as it is; "
            "fine-tune it on annotated notes, with epochs above 0"
        )
    classes = [config.id2label[number] for number in range(config.num_labels)]
    becomes, tags = map_classes(classes, scheme, settings["label_map"])
    if unnamed := [own for own, label in becomes.items() if label and re.fullmatch(r"LABEL_\d+", label)]:
        raise pretrained.ModelError(
            f"the model {name} does not say what {unnamed[0]} means; set label_map, such as LABEL_0=O,LABEL_1=PATIENT"
        )
    labels = sorted(filter(None, set(becomes.values())))
    if not labels:
        raise pretrained.ModelError(f"none of the labels of the model {name} would be tagged")
    details = describe(config, settings) | {"tags": tags, "notices": [_notice(becomes, scheme)]}
    return Learnt(labels, [], settings, details, arrays_of(pretrained.load_model(name, _CLASS, config)))


def _notice(becomes: Mapping[str, str | None], scheme: Scheme) -> str:
    mapped = ", ".join(f"{own} as {label}" for own, label in becomes.items() if label)
    kinds = {scheme.kind_of(label) for label in becomes.values() if label}
    lacking = [
        kind.caption.lower() for kind in (Kind.DATE, Kind.PHONE, Kind.EMAIL, Kind.IDENTIFIER) if kind not in kinds
    ]
    blind = f" It has no label for: {', '.join(lacking)}. Put it into an ensemble with rules." if lacking else ""
    return f"This ready classifier was not trained on your notes. It tags {mapped}.{blind}"


class ReadyClassifier(TorchNetwork):
    def __init__(self, learnt: Learnt, splitter: Splitter) -> None:
        self._classifier = pretrained.build_model(_CLASS, learnt.details["config"]).train()
        restore(self._classifier, learnt.arrays)
        super().__init__(self._classifier)
        lower_precision(self._classifier, precision_of(learnt))
        self._splitter = splitter
        self._to_tags = self.tensor(np.eye(2 * len(learnt.labels) + 1, dtype=np.float32)[learnt.details["tags"]])

    def windows(self, passage: Passage) -> list[Window]:
        return self._splitter.windows(passage)

    def with_context(self, windows: Sequence[Window]) -> list[Window]:
        return self._splitter.with_context(windows)

    def forward(self, windows: Sequence[Window], vectors: torch.Tensor) -> torch.Tensor:
        """The chance of each tag, by each token's first piece."""
        ids, mask, first, _ = map(self.tensor, self._splitter.batch(windows))
        logits: torch.Tensor = self._classifier(input_ids=ids, attention_mask=mask).logits
        return logits.flatten(0, 1)[first].float().softmax(1) @ self._to_tags

    def read(self, passage: Passage) -> Reading:
        chances = scores_of(passage, self, np.zeros((len(passage.tokens), 0), np.float32))
        pieces, words = self._splitter.pieces(passage), passage.words
        for at in range(1, len(words)):
            # A classifier learnt from the first piece of each word only, and "B12" is two tokens of one word.
            same_word = pieces.words[pieces.first[at]] == pieces.words[pieces.first[at - 1]]
            if same_word and not passage.gaps[at] and words[at][0].isalnum() and words[at - 1][0].isalnum():
                chances[at] = chances[at - 1]
                chances[at, 2::2] += chances[at, 1::2]
                chances[at, 1::2] = 0
        # Any tag may follow any, since many classifiers mark no beginnings.
        return decode(np.log(np.maximum(chances, 1e-30)), np.zeros((chances.shape[1],) * 2))
