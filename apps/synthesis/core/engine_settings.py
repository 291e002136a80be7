"""Each engine's settings. No default was tuned on the split that the benchmark reports."""

from dataclasses import replace

from apps.taggers.core.settings import Setting

TUNED_MODEL = "distilbert/distilgpt2"
WRITING_MODEL = "HuggingFaceTB/SmolLM2-135M"


def _whole(name: str, title: str, help: str, default: int, minimum: int, maximum: int) -> Setting:
    return Setting(name, title, help, int, default, minimum=minimum, maximum=maximum)


def _real(name: str, title: str, help: str, default: float, minimum: float, maximum: float) -> Setting:
    return Setting(name, title, help, float, default, minimum=minimum, maximum=maximum)


_BASE_MODEL = Setting(
    "base_model",
    "Base model",
    "A Hugging Face causal model of the GPT-2, Llama or Mistral family: its name, or a folder that holds it.",
    str,
    TUNED_MODEL,
    names_model=True,
)

TERMS = (
    Setting(
        "vocabulary",
        "Vocabulary",
        "public takes terms from a public word list. private also finds words in the notes by private set union, "
        "so it can learn local abbreviations that enough patients share.",
        str,
        "public",
        choices=("public", "private"),
    ),
    _whole("patient_terms", "Terms from a patient", "The most terms that one patient gives in a round.", 10, 1, 1000),
    _real(
        "vote_share",
        "Share for a vote",
        "The share of the terms' budget for a private vote on which terms go together. It suits large corpora.",
        0,
        0,
        0.8,
    ),
)
TERMS_SAMPLING = (_whole("note_terms", "Terms in a note", "How many terms are drawn for each note.", 40, 1, 1000),)

_TUNING = (
    _real("epochs", "Epochs", "How often a patient is drawn, on average.", 2, 0.01, 1000),
    _whole(
        "batch_patients",
        "Patients in a step",
        "How many patients a step draws, on average. 0 chooses: many with privacy, and few without.",
        0,
        0,
        1_000_000,
    ),
    _whole("patient_chunks", "Chunks from a patient", "The most chunks that a step takes from a patient.", 1, 1, 64),
    _whole("chunk_tokens", "Chunk length", "In tokens. Notes are cut into chunks of this length.", 64, 8, 4096),
    _real(
        "learning_rate",
        "Learning rate",
        "The largest step. With privacy it is for 256 steps, and scaled for more or fewer.",
        0.004,
        1e-7,
        1,
    ),
    _real("clip_norm", "Clip norm", "The longest that one patient's gradient may be.", 0.1, 1e-6, 1000),
    _whole("rank", "LoRA rank", "Larger adapters can learn more, and take more noise.", 8, 1, 256),
    _whole("layers", "Tuned layers", "How many of the top layers get adapters. 0 tunes all, more slowly.", 3, 0, 200),
    _whole(
        "softmax_tokens",
        "Sampled softmax",
        "About how many rival tokens the loss is computed over. 0 takes the whole vocabulary, more slowly.",
        5000,
        0,
        1_000_000,
    ),
    _whole(
        "public_chunks", "Public chunks", "How many chunks of any public notes to learn from first.", 1200, 0, 10**8
    ),
)
_UNIT = Setting(
    "unit",
    "Unit of privacy",
    "note exists only to show that it fails: it does not protect a patient with several notes, and is never private.",
    str,
    "patient",
    choices=("patient", "note"),
)

FINETUNE = (_BASE_MODEL, *_TUNING, _UNIT)
FINETUNE_SAMPLING = (
    _whole("note_tokens", "Note length", "The most tokens in a note.", 128, 4, 8192),
    _whole("top_k", "Top k", "Draw each token from this many of the likeliest. 0 sets no such limit.", 40, 0, 100_000),
    _real("top_p", "Top p", "Draw from the likeliest tokens that make up this share. 1 takes all.", 1, 0.01, 1),
    _real("temperature", "Temperature", "Less gives safer and more repetitive text.", 1, 0.05, 5),
    _real("repeat_penalty", "Repeat penalty", "Taken from an uncommon token's logit for each earlier use.", 3, 0, 10),
    _real("label_strength", "Label strength", "Above 1, a tuned model leans harder on its label's words.", 2, 0, 10),
)

STEERED = (
    replace(_BASE_MODEL, default=WRITING_MODEL),
    *TERMS,
    _real(
        "tuning_share",
        "Share for tuning",
        "The share of the budget for tuning the model on the notes. With 0 the model is used as it is.",
        0,
        0,
        0.8,
    ),
    *_TUNING,
)
_STEERED_DEFAULTS = {"temperature": 0.7, "repeat_penalty": 1}
STEERED_SAMPLING = (
    _whole("note_terms", "Terms in a note", "How many terms the model is asked to use in each note.", 10, 1, 50),
    _real("steering", "Steering", "How hard the model is pushed to use the terms. More reads less well.", 4.5, 0, 20),
    *(replace(each, default=_STEERED_DEFAULTS.get(each.name, each.default)) for each in FINETUNE_SAMPLING),
)

SEQGAN = (
    _real("epochs", "Epochs", "How often pretraining by likelihood draws a patient.", 10, 0.01, 10_000),
    _real("learning_rate", "Learning rate", "The largest step in pretraining.", 0.02, 1e-7, 1),
    _whole("sequence_tokens", "Sequence length", "In tokens. The discriminator sees this much of a note.", 64, 4, 1024),
    _whole("vocabulary_size", "Vocabulary", "The most pieces of words to learn from the notes.", 4000, 300, 50_000),
    _whole("width", "Width", "Of the LSTM, and of its tokens' vectors.", 192, 8, 2048),
    _real(
        "discriminator_epochs",
        "Discriminator epochs",
        "How often the discriminator sees a patient before the rounds begin.",
        2,
        0,
        10_000,
    ),
    _whole("rounds", "Adversarial rounds", "Each is one step of policy gradient. 0 stops at likelihood.", 50, 0, 10**5),
    _whole("discriminator_steps", "Discriminator steps", "Its steps in each round.", 1, 0, 100),
    _whole("rollouts", "Roll-outs", "How many endings are drawn to value the beginning of a sequence.", 4, 1, 256),
    _whole("rollout_stride", "Roll-out stride", "Tokens between roll-outs. 1 is as published, and slow.", 16, 1, 1024),
    _real("adversarial_rate", "Adversarial rate", "The learning rate of policy gradient.", 0.0003, 1e-7, 1),
)
_SEQGAN_DEFAULTS = {"note_tokens": 128, "top_k": 0, "temperature": 0.8}
SEQGAN_SAMPLING = (
    *(
        replace(each, default=_SEQGAN_DEFAULTS[each.name])
        for each in FINETUNE_SAMPLING
        if each.name in _SEQGAN_DEFAULTS
    ),
    Setting(
        "weights",
        "Weights",
        "likelihood writes with the generator as it was before the adversarial rounds, to show what they changed.",
        str,
        "adversarial",
        choices=("adversarial", "likelihood"),
    ),
)
