"""Tokens a second of private training, for `benchmarks.synthesis`. Each way has the same model, adapters and rows."""

import resource
import time
import warnings

from apps.synthesis.core.cohort import gather
from apps.synthesis.core.prompts import LabelPrompts

WAYS = {
    "stock": "Stock Opacus, float32",
    "default": "ClinSynth",
    "exact": "ClinSynth, with `softmax_tokens=0`",
}
WARM_UP_ROWS, STEP_ROWS, STEPS, MICRO_ROWS = 8, 32, 2, 8


def measure(way, plan, notes):
    from apps.synthesis.core.language.chunks import Chunker
    from apps.synthesis.core.language.models import load_language_model

    model = load_language_model(plan.settings["base_model"])
    chunker = Chunker(model, LabelPrompts(plan), plan.settings["chunk_tokens"])
    records = list(gather(notes, plan).records())[: WARM_UP_ROWS + STEPS * STEP_ROWS]
    rows = [next(chunker.all_of(record)) for record in records]
    if way == "stock":
        layers, device = model.shape.layers, model.device
        del model, chunker
        step = _stock(plan, layers, device)
    else:
        step = _ours(model, plan, plan.settings["softmax_tokens"] if way == "default" else 0)
    step(rows[:WARM_UP_ROWS])
    wall, cpu = time.perf_counter(), time.process_time()
    for start in range(WARM_UP_ROWS, len(rows), STEP_ROWS):
        step(rows[start : start + STEP_ROWS])
    tokens = sum(map(len, rows[WARM_UP_ROWS:]))
    return {
        "per_second": tokens / (time.perf_counter() - wall),
        "per_cpu_second": tokens / (time.process_time() - cpu),
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    }


def _ours(model, plan, softmax_tokens):
    from apps.synthesis.core.language.adapters import Adapted
    from apps.synthesis.core.language.descent import Descent

    sizes = {"chunk_tokens": plan.settings["chunk_tokens"], "softmax_tokens": softmax_tokens}
    descent = Descent(Adapted(model, plan), model.head, noise=1, clip_norm=0.1, expected_patients=STEP_ROWS, **sizes)

    def step(rows):
        descent.accumulate([[row] for row in rows])
        descent.finish_step(1e-3)
        model.head[0, 0].item()  # Waits for a GPU.

    return step


def _stock(plan, layers, device):
    """As Opacus's tutorials have it, with Hugging Face's loss, and micro-batches as `BatchMemoryManager` makes them."""
    import torch
    from opacus import PrivacyEngine
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM

    from apps.synthesis.core.language.chunks import IGNORED, stacked

    warnings.simplefilter("ignore")
    tuned = list(range(layers - plan.settings["layers"], layers))
    lora = LoraConfig(r=plan.settings["rank"], target_modules=["c_attn", "c_proj", "c_fc"], layers_to_transform=tuned)
    network = AutoModelForCausalLM.from_pretrained(plan.settings["base_model"], dtype="float32")
    network = get_peft_model(network, lora).to(device).train()
    network, optimizer, _ = PrivacyEngine().make_private(
        module=network,
        optimizer=torch.optim.Adam([weight for weight in network.parameters() if weight.requires_grad]),
        data_loader=torch.utils.data.DataLoader(
            torch.utils.data.TensorDataset(torch.arange(1000)), batch_size=STEP_ROWS
        ),
        noise_multiplier=1,
        max_grad_norm=0.1,
    )

    def step(rows):
        for start in range(0, len(rows), MICRO_ROWS):
            inputs, targets = stacked(rows[start : start + MICRO_ROWS], device)
            labels = inputs.masked_fill(targets.roll(1, dims=1) == IGNORED, -100)
            optimizer.signal_skip_step(start + MICRO_ROWS < len(rows))
            network(input_ids=inputs, labels=labels, use_cache=False).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        inputs[0, 0].item()  # Waits for a GPU.

    return step


def report(figures):
    if "stock" not in figures:
        return
    print("\n| Private training | Tokens a second | Tokens a CPU second | Peak GB |\n|---|---|---|---|")
    for way, own in figures.items():
        rates = (
            f"{own[rate]:.0f} ({own[rate] / figures['stock'][rate]:.1f}×)" for rate in ("per_second", "per_cpu_second")
        )
        print(f"| {WAYS[way]} | {' | '.join(rates)} | {own['peak_gb']:.1f} |")
