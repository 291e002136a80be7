"""What is stored of an encoder beside its weights."""

from collections.abc import Mapping
from typing import Any

from apps.ml import pretrained
from apps.ml.devices import choose_device, tagging_precision
from apps.taggers.core.learning.tagger import Learnt


def describe(config: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "tokenizer": pretrained.load_tokenizer(settings["base_model"]).to_str(),
        "config": pretrained.describe_config(config),
        "measured_in": tagging_precision(choose_device(), settings["precision"]),
    }


def precision_of(learnt: Learnt) -> str:
    measured_in = learnt.details.get("measured_in")
    return tagging_precision(choose_device(), learnt.settings["precision"], measured_in=measured_in)
