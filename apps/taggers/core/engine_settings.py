"""Each engine's settings. No default was tuned on the split that the benchmark reports."""

from dataclasses import replace

from apps.taggers.core.settings import Setting

# Cased, multilingual, under the Apache licence, and small enough to fine-tune on a CPU.
DEFAULT_BASE_MODEL = "distilbert/distilbert-base-multilingual-cased"


def _folds(default: int) -> Setting:
    help = (
        "How many more taggers to train, each without some patients, to measure leaks for a leak budget. "
        "1 holds out a quarter of the patients once. 0 measures nothing, so the tagger can keep no budget."
    )
    return Setting("folds", "Folds", help, int, default, minimum=0, maximum=20)


def _defence(default: str) -> Setting:
    help = (
        "What a leak budget adds, to leak less and to hide what leaks. light watches for occupations and origins, and "
        "turns over-scrubbing into decoys. full also asks a small second tagger, which slows training and tagging."
    )
    return Setting("defence", "Defence", help, str, default, choices=("full", "light", "off"))


def _descent(*, epochs: int, rate: float, batch: int, dropout: float, easy: float) -> tuple[Setting, ...]:
    batch_help = "How many tokens one step learns from. Fewer take less memory."
    dropout_help = "The share of features hidden at each step, so that names are not learnt by heart."
    easy_help = "The share of windows that an epoch takes among those that hold no span or are already tagged right."
    return (
        Setting("epochs", "Epochs", "How many times to go through the notes.", int, epochs, minimum=1, maximum=1000),
        Setting("learning_rate", "Learning rate", "The largest step.", float, rate, minimum=1e-7, maximum=1),
        Setting("batch_tokens", "Batch size", batch_help, int, batch, minimum=16, maximum=100_000),
        Setting("dropout", "Feature dropout", dropout_help, float, dropout, minimum=0, maximum=0.9),
        Setting("easy_share", "Share of easy windows", easy_help, float, easy, minimum=0.01, maximum=1),
        Setting("seed", "Seed", "Fixes the random choices of training.", int, 0, minimum=0, maximum=2**31 - 1),
    )


def _hidden_size(default: int, help: str) -> Setting:
    return Setting("hidden_size", "Hidden size", help, int, default, minimum=4, maximum=1024)


_BASE_MODEL = Setting(
    "base_model",
    "Base model",
    "A Hugging Face encoder: its name, or a folder that holds it.",
    str,
    DEFAULT_BASE_MODEL,
    names_model=True,
)

CRF = (
    Setting("iterations", "Iterations", "The most steps that the optimiser takes.", int, 60, minimum=1, maximum=10_000),
    Setting("l1", "L1 penalty", "More makes the model smaller.", float, 0.02, minimum=0, maximum=100),
    Setting("l2", "L2 penalty", "More makes the model less sure.", float, 0.02, minimum=0, maximum=100),
    _folds(3),
    _defence("full"),
)

SEMI_CRF = (
    *_descent(epochs=12, rate=0.2, batch=1000, dropout=0.4, easy=0.3),
    Setting(
        "longest_span",
        "Longest segment",
        "In tokens. A longer identifier is tagged in parts.",
        int,
        20,
        minimum=1,
        maximum=64,
    ),
    _folds(3),
    _defence("light"),
)

NEURAL_CRF = (
    *_descent(epochs=20, rate=0.05, batch=1000, dropout=0.4, easy=0.3),
    _hidden_size(96, "The units in the hidden layer."),
    _folds(3),
    _defence("light"),
)

BILSTM = (
    *_descent(epochs=16, rate=0.004, batch=800, dropout=0.5, easy=0.25),
    _hidden_size(128, "The units in each direction of the word LSTM."),
    _folds(1),
    _defence("light"),
)

_EPOCHS, *_TUNING = _descent(epochs=6, rate=1e-4, batch=600, dropout=0.5, easy=0.15)
TRANSFORMER = (
    _BASE_MODEL,
    replace(
        _EPOCHS,
        minimum=0,
        help=f"{_EPOCHS.help} With 0, the base model must be a ready token classifier, and is run as it is.",
    ),
    *_TUNING,
    Setting(
        "window",
        "Window",
        "How many word pieces are tagged at once. A sixth as many on each side are read as context.",
        int,
        96,
        minimum=24,
        maximum=4096,
    ),
    Setting(
        "layers",
        "Layers",
        "Fine-tune only this many of the encoder's lower layers, and drop the rest, for speed. 0 keeps them all.",
        int,
        0,
        minimum=0,
        maximum=100,
    ),
    Setting(
        "precision",
        "Precision",
        "The numbers that tagging computes with. auto takes what is fast on the machine that tags.",
        str,
        "auto",
        choices=("auto", "float32", "bfloat16", "int8"),
    ),
    Setting(
        "label_map",
        "Label map",
        "For a ready classifier, what its labels become, such as PER=PATIENT,MISC=O. O leaves a label untagged.",
        list,
        (),
    ),
    _folds(1),
    _defence("light"),
)

OF_MEMBERS: dict[str, tuple[Setting, ...]] = {
    "rules": (),
    "crf": CRF,
    "semi-crf": SEMI_CRF,
    "neural-crf": NEURAL_CRF,
    "bilstm": BILSTM,
    "transformer": TRANSFORMER,
}

ENSEMBLE = (
    Setting(
        "members",
        "Members",
        "The engines to train and run together.",
        list,
        ("crf", "semi-crf", "neural-crf"),
        choices=tuple(OF_MEMBERS),
        minimum=2,
    ),
    Setting(
        "combine",
        "Combine by",
        "vote tags what most members tag. union tags what any member tags, so it leaks less and scrubs more.",
        str,
        "vote",
        choices=("vote", "union"),
    ),
    replace(_BASE_MODEL, help=f"For a transformer among the members. {_BASE_MODEL.help}"),
    Setting("member_settings", "Members' settings", "Such as bilstm.epochs=10,crf.l1=0.1.", list, ()),
    _folds(1),
    _defence("light"),
)
