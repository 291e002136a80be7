"""A pretrained causal model, frozen, and split into its body and its head."""

import hashlib
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from apps.ml import pretrained
from apps.ml.devices import choose_device, has_fast_bfloat16
from apps.ml.memory import keep_freed_memory, require_memory
from apps.ml.pretrained import ModelError
from apps.synthesis.core.language.costs import Shape, memory_bytes
from apps.synthesis.core.plans import Plan

# In these the logits are the head's plain product with the body's output, and no row of a batch affects another.
FAMILIES = {"gpt2": "GPT-2", "llama": "Llama", "mistral": "Mistral"}


@dataclass(slots=True)
class LanguageModel:
    """`fingerprint` tells these weights from others under the same name."""

    body: Any
    head: torch.Tensor
    tokenizer: Any
    shape: Shape
    start: int
    end: int
    context: int
    fingerprint: str

    @property
    def device(self) -> torch.device:
        return self.head.device

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))


def check_model(plan: Plan, *, is_tuned: bool) -> None:
    """Its family, its context and the memory for it, none of which needs its weights."""
    name = plan.settings["base_model"]
    config = _config(name)
    for setting in ("chunk_tokens", "note_tokens") if is_tuned else ("note_tokens",):
        check_length(name, config.max_position_embeddings, setting, plan.settings[setting])
    device = choose_device()
    needed = partial(memory_bytes, plan, Shape.of(config.to_dict()), weight_bytes=_dtype(device).itemsize)
    advice = "use a smaller model, fewer tuned layers or shorter chunks"
    require_memory(needed(is_tuned=is_tuned), device, f"the model {name}", advice)
    if device.type != "cpu":
        require_memory(needed(is_tuned=False), None, f"loading the model {name}", "use a smaller model")


def check_length(name: str, context: int, setting: str, tokens: int) -> None:
    if tokens > (most := context * 3 // 4):  # The rest is for the prompt.
        raise ModelError(f"the model {name} takes at most {most} tokens after its prompt; lower the setting {setting}")


def load_language_model(name: str, fingerprint: str | None = None) -> LanguageModel:
    device, config = choose_device(), _config(name)
    keep_freed_memory()
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"  # The same function, in one pass over memory instead of eight.
    tokenizer = pretrained.load_tokenizer(name)
    tokenizer.encode_special_tokens = True  # A note that spells one out holds only text.
    dtype = _dtype(device)
    network = pretrained.load_model(name, "AutoModelForCausalLM", config, dtype=str(dtype).removeprefix("torch."))
    network.requires_grad_(False).eval()
    found = _fingerprint(network)
    if fingerprint not in (None, found):
        raise ModelError(f"the model {name} has changed since the generator was trained; put the earlier one back")
    end = config.eos_token_id[0] if isinstance(config.eos_token_id, list) else config.eos_token_id
    if end is None or not max(end, tokenizer.get_vocab_size() - 1) < config.vocab_size:
        raise ModelError(f"the model {name} has no end-of-text token, or a tokenizer that does not fit it")
    start = end if config.bos_token_id is None else config.bos_token_id
    # Softmax ignores a shift. Without it GPT-2's logits lie near -100, where bfloat16 has no digits to spare.
    head = network.get_output_embeddings().weight[: tokenizer.get_vocab_size()]
    head = (head - head.mean(dim=0)).to(device)
    shape, context = Shape.of(config.to_dict()), config.max_position_embeddings
    return LanguageModel(network.base_model.to(device), head, tokenizer, shape, start, end, context, found)


def _config(name: str) -> Any:
    config = pretrained.load_config(name)
    if config.model_type not in FAMILIES:
        families = ", ".join(FAMILIES.values())
        raise ModelError(f"the model {name} is a {config.model_type}; the base model must be one of {families}")
    return config


def _dtype(device: torch.device) -> torch.dtype:
    """Of the frozen weights. Adapters, their gradients and the clipping are always in float32."""
    return torch.bfloat16 if has_fast_bfloat16(device) else torch.float32


def _fingerprint(network: torch.nn.Module) -> str:
    """Of a sample of every weight, rounded so that it is the same on any hardware."""
    digest = hashlib.sha256()
    for weight in network.parameters():
        sample = weight.flatten()[:: max(weight.numel() // 1024, 1)]
        digest.update(sample.bfloat16().float().numpy().tobytes())
    return digest.hexdigest()
