"""Text classifiers behind one protocol. Importing any module here imports neither scikit-learn nor torch."""

# Cased, multilingual, under the Apache licence, and small enough to fine-tune on a CPU.
DEFAULT_ENCODER = "distilbert/distilbert-base-multilingual-cased"
