"""What a user may choose for a comparison. `--help` reads this, so it imports nothing heavy."""

from dataclasses import dataclass

from apps.ml.classifiers import DEFAULT_ENCODER

FEWEST_NOTES = 20
DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_REFERENCE_MODEL = "distilbert/distilgpt2"


@dataclass(frozen=True, slots=True)
class Options:
    """Plain values, to be stored with a result. Utility is measured on `most_notes` a side; leakage on every note."""

    label_field: str = ""
    label_values: tuple[str, ...] = ()  # By default, all but the rare ones.
    diagnosis_field: str = ""  # Of `meta` or the patient table, besides those whose names say so.
    language: str = "en"
    most_notes: int = 2000
    seed: int = 0
    encoder: str = DEFAULT_ENCODER
    embedder: str = DEFAULT_EMBEDDER
    reference_model: str = DEFAULT_REFERENCE_MODEL
