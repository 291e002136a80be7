"""What is tuned: LoRA adapters on the top layers, and a vector for each label value."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from peft import LoraConfig, get_peft_model

from apps.synthesis.core.cohort import Labels
from apps.synthesis.core.language.models import LanguageModel
from apps.synthesis.core.parts import weights_in
from apps.synthesis.core.plans import Plan

_TARGETS = ("c_attn", "c_proj", "c_fc", "q_proj", "k_proj", "v_proj", "o_proj", "up_proj", "down_proj")
# The labels' gradient would fill most of the clip norm. A small gain shrinks it, and larger steps make up for that.
_LABEL_GAIN = 0.4
_LABEL_PACE, _NOISED_LABEL_PACE = 10.0, 3.3


class Adapted(torch.nn.Module):
    """Takes over the model's body. Layers below the adapters need no backward pass.

    A label's vector is added just before the head, where it raises related words at every position. Adapters alone
    take many more steps to learn to look back at the label in the prompt.
    """

    def __init__(self, model: LanguageModel, plan: Plan) -> None:
        super().__init__()
        rank, layers = plan.settings["rank"], model.shape.layers
        tuned = "|".join(map(str, range(layers - model.shape.tuned_layers(plan.settings), layers)))
        config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=rf"\w+\.({tuned})\..*\.({'|'.join(_TARGETS)})")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # peft notices by itself that GPT-2 stores its weights transposed.
            self.body: Any = get_peft_model(model.body, config)
        self.labels = torch.nn.Linear(len(plan.label_values) or 1, model.shape.width, bias=False, device=model.device)
        torch.nn.init.zeros_(self.labels.weight)
        # Opacus records only layers that are in training mode. The rest stay out of it, and so drop nothing out.
        for layer in self.modules():
            layer.training = any(weight.requires_grad for weight in layer.parameters(recurse=False))

    def forward(self, tokens: torch.Tensor, labels: Sequence[Labels]) -> torch.Tensor:
        """Rows are padded at the end, where a causal model needs no mask."""
        hidden = self.body(input_ids=tokens, use_cache=False).last_hidden_state
        shift: torch.Tensor = self.labels(label_shares(labels, self.labels.in_features).to(tokens.device) * _LABEL_GAIN)
        return hidden.float() + shift[:, None]  # type: ignore[no-any-return]

    def tuned(self) -> dict[str, torch.nn.Parameter]:
        """Under names that do not depend on peft's wrappers, since they are stored."""
        return {
            name.removeprefix("body.base_model.model.").replace(".default.", "."): weight
            for name, weight in self.named_parameters()
            if weight.requires_grad
        }

    def groups(self, *, is_noised: bool = False) -> list[dict[str, Any]]:
        """For an optimiser. `pace` multiplies the learning rate."""
        lora = [weight for weight in self.tuned().values() if weight is not self.labels.weight]
        pace = _NOISED_LABEL_PACE if is_noised else _LABEL_PACE
        return [{"params": lora, "pace": 1.0}, {"params": [self.labels.weight], "pace": pace}]

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: weight.detach().cpu().numpy().copy() for name, weight in self.tuned().items()}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        with torch.no_grad():
            for name, weight in self.tuned().items():
                weight.copy_(torch.tensor(weights_in(arrays, name, weight.shape)))

    def merge(self) -> torch.Tensor:
        """Fold the adapters into the model's body, and return the labels' vectors."""
        self.body.merge_and_unload().eval()
        return self.labels.weight.detach().T * _LABEL_GAIN


def label_shares(labels: Sequence[Labels], values: int) -> torch.Tensor:
    shares = torch.zeros(len(labels), values)
    for row, own in enumerate(labels):
        shares[row, list(own)] = 1 / max(len(own), 1)
    return shares
