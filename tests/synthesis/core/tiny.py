"""Causal models small enough to build within a test, so that none is downloaded, and notes to train them on."""

import random
from dataclasses import replace
from pathlib import Path

from apps.corpora.core.notes import Note
from apps.synthesis.core.plans import Plan

WORDS = {
    "Heart": ["angina", "stent", "murmur", "aortic", "troponin", "mitral"],
    "Bone": ["femur", "tibia", "patella", "arthroscopy", "meniscus", "humerus"],
}
# Settings with which a tiny model trains and writes in a moment.
QUICK = {"chunk_tokens": 12, "note_tokens": 10, "epochs": 1, "rank": 2}

# A generator of each engine in the first format, trained on `make_notes`.
_NETWORKS = Path(__file__).with_name("stored_networks")
STORED = {"terms": _NETWORKS.with_name("stored"), **{one: _NETWORKS / one for one in ("steered", "finetune", "seqgan")}}


def on_the_stored_base(generator):
    """Whatever model its plan names, so that none is ever looked for on the hub."""
    if "base_model" not in generator.plan.settings:
        return generator
    settings = {**generator.plan.settings, "base_model": str(_NETWORKS / "base")}
    return replace(generator, plan=replace(generator.plan, settings=settings))


def make_notes(patients=60, notes_each=1):
    rng = random.Random(0)
    notes = []
    for patient in range(patients):
        label = list(WORDS)[patient % 2]
        for number in range(notes_each):
            text = f"The patient has {' and '.join(rng.sample(WORDS[label], 3))}."
            notes.append(Note(f"n{patient}-{number}", text, f"p{patient}", meta={"ward": label}))
    return notes


def save_gpt2(folder, seed=0):
    return save_model(folder, "gpt2", seed)


def save_model(folder, family, seed=0):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    tokenizer = _tokenizer()
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 192}
    if family != "gpt2":
        sizes |= {"intermediate_size": 24, "num_key_value_heads": 1}
    if family == "mistral":
        sizes |= {"sliding_window": 8}
    tokens = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0}
    torch.manual_seed(seed)
    config = AutoConfig.for_model(family, initializer_range=0.2, **sizes, **tokens)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder


def _tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=["<end>"], initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([note.text for note in make_notes()], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>")


def make_plan(engine="terms", epsilon=8.0, *, model=None, **settings):
    quick = {**QUICK, "base_model": model} if model else {}
    return Plan(engine, epsilon, label_field="ward", label_values=list(WORDS), settings=quick | settings)
