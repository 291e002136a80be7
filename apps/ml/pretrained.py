"""Hugging Face models, by name or from a folder. No code that comes with a model is ever run."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from apps.base.core.errors import ClinSynthError
from apps.ml.memory import is_out_of_memory

_HUB_NAME = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*")


class ModelError(ClinSynthError):
    """A pretrained model that cannot be had, or cannot be used."""


def locate(name: str) -> str:
    """A folder's path, the folder of that name under CLINSYNTH_MODELS, or else a name on the hub.

    This imports nothing, so a mistyped path fails at once.
    """
    folder = Path(name).expanduser()
    if not folder.is_dir() and _HUB_NAME.fullmatch(name) and (models := os.environ.get("CLINSYNTH_MODELS")):
        folder = Path(models).expanduser() / name
    if name and folder.is_dir():
        if not (folder / "config.json").is_file():
            raise ModelError(f"{name}: is not a Hugging Face model, since it holds no config.json")
        return str(folder)
    if not _HUB_NAME.fullmatch(name):
        raise ModelError(f"the base model {name!r} is neither a folder nor the name of a model on Hugging Face")
    return name


def load_config(name: str) -> Any:
    with _explained(name) as transformers:
        return transformers.AutoConfig.from_pretrained(locate(name), trust_remote_code=False)


def load_tokenizer(name: str) -> Any:
    """A `tokenizers.Tokenizer` that neither pads nor truncates."""
    with _explained(name) as transformers:
        tokenizer = transformers.AutoTokenizer.from_pretrained(locate(name), trust_remote_code=False)
    backend = getattr(tokenizer, "backend_tokenizer", None)
    # Without its files, a tokenizer is built empty and reads every word as unknown.
    if backend is None or len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise ModelError(f"the model {name} has no tokenizer that gives offsets; it needs a tokenizer.json")
    backend.no_padding()
    backend.no_truncation()
    return backend


def load_model(name: str, auto_class: str, config: Any, dtype: str = "float32") -> Any:
    """`auto_class` names one of transformers' own, such as AutoModel."""
    with _explained(name) as transformers:
        model, report = getattr(transformers, auto_class).from_pretrained(
            locate(name), config=config, dtype=dtype, trust_remote_code=False, output_loading_info=True
        )
    # A missing weight is made up at random. Only the pooler, which sums up a whole text, is never used.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ModelError(f"the model {name} lacks weights that are needed, such as {missing[0]}")
    return model


def describe_config(config: Any) -> dict[str, Any]:
    """As plain JSON, with no word of where the model came from."""
    fields: dict[str, Any] = json.loads(config.to_json_string(use_diff=False))
    return {name: value for name, value in fields.items() if not name.startswith("_") and name != "auto_map"}


def build_model(auto_class: str, fields: Mapping[str, Any]) -> Any:
    """A model of a described shape, whose weights are yet to be loaded. Nothing is downloaded or opened."""
    with _quiet() as transformers:
        from transformers.initialization import no_init_weights

        if fields.get("model_type") not in transformers.CONFIG_MAPPING:
            raise ModelError("the model's encoder needs a newer release of the transformers package; upgrade it")
        # Some fields name kernels or quantisers to fetch, and a stored model may come from anywhere.
        plain = {name: value for name, value in fields.items() if not re.search("^_|implementation|quantiz", name)}
        config = transformers.AutoConfig.for_model(**plain)
        with no_init_weights():
            return getattr(transformers, auto_class).from_config(config, dtype="float32", trust_remote_code=False)


@contextmanager
def _quiet() -> Iterator[Any]:
    import transformers

    # Its reports of unused weights are expected here, and would bury a command's own messages.
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    yield transformers


@contextmanager
def _explained(name: str) -> Iterator[Any]:
    with _quiet() as transformers:
        try:
            yield transformers
        except ClinSynthError:
            raise
        except Exception as error:  # The hub's client, JSON and each format of weights have errors of their own.
            if is_out_of_memory(error):
                raise
            raise ModelError(_cause(name, error)) from None


def _cause(name: str, error: Exception) -> str:
    if "trust_remote_code" in str(error):
        return f"the model {name} needs code of its own, which ClinSynth never runs; choose another"
    if Path(locate(name)).is_dir() or isinstance(error, ValueError | KeyError):
        return f"the model {name} cannot be loaded: {str(error).strip().partition(chr(10))[0][:200]}"
    from huggingface_hub import is_offline_mode

    if is_offline_mode():
        return (
            f"the model {name} is not on this machine, and HF_HUB_OFFLINE forbids a download. Check the name, or "
            f"download the model elsewhere and copy it to the folder {name} under CLINSYNTH_MODELS"
        )
    return (
        f"the model {name} could not be downloaded: Hugging Face is out of reach, or has no public model of that name. "
        "Check the name, or download the model elsewhere and give its folder as the base model"
    )
