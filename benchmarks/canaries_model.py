"""A base model small enough for a whole canary grid on two cores, trained here on text that stands in as public."""

import random
import re

from apps.base.core.outputs import atomic_folder

LAYERS, WIDTH, VOCABULARY, CONTEXT = 2, 128, 1500, 128
STEPS, ROWS, ROW_TOKENS = 700, 16, 80
# Every note of a case is an opening, so a share of the rows are too.
OPENING_SHARE = 0.1
END = "<end>"


def save_small_model(folder, texts):
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    rng, tokenizer = random.Random(0), learn_tokenizer(texts)
    torch.manual_seed(0)
    sizes = {"n_layer": LAYERS, "n_embd": WIDTH, "n_head": 4, "n_positions": CONTEXT, "vocab_size": len(tokenizer)}
    model = GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=0, eos_token_id=0, attn_pdrop=0.0))
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.1)
    pace = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=STEPS, pct_start=0.1)

    def row():
        text = rng.choice(texts)
        starts = [0, *(found.end() for found in re.finditer(r"\.\s+", text[:-500]))]
        start = 0 if rng.random() < OPENING_SHARE else rng.choice(starts)
        return [0, *tokenizer.encode(f":\n{text[start : start + 500]}"), *[0] * ROW_TOKENS][:ROW_TOKENS]

    for _ in range(STEPS):
        tokens = torch.tensor([row() for _ in range(ROWS)])
        model(tokens, labels=tokens).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        pace.step()
        optimizer.zero_grad()
    with atomic_folder(folder, replaces="config.json") as staged:
        tokenizer.save_pretrained(staged)
        model.save_pretrained(staged)


def learn_tokenizer(texts):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY, special_tokens=[END], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=END)
