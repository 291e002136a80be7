"""Making a trained network faster by computing with shorter numbers."""

import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


def lower_precision(network: "torch.nn.Module", precision: str) -> None:
    """Convert in place, for float32, bfloat16 or int8. The network can no longer be trained."""
    import torch

    if precision == "bfloat16":
        for weight in network.parameters():  # Buffers stay as they are, since some hold angles that need every digit.
            weight.data = weight.data.bfloat16()
    elif precision == "int8":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch announces that this will move to a package of its own.
            from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

            # A layer that narrows is fed a few huge values, beside which eight bits would round the rest to nothing.
            layers = {
                name: per_channel_dynamic_qconfig
                for name, layer in network.named_modules()
                if isinstance(layer, torch.nn.Linear) and layer.in_features <= layer.out_features
            }
            quantize_dynamic(network, layers, inplace=True)  # type: ignore[no-untyped-call]
