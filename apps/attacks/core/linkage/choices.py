"""What a user may choose for a linkage attack. `--help` reads this, so it imports nothing."""

QUICK, ENCODER = "quick", "encoder"
CLASSIFIERS = {
    QUICK: "TF-IDF with logistic regression, which is quick",
    ENCODER: "A fine-tuned BERT-family encoder, which wants a GPU",
}
DEFAULT_EPOCHS, MOST_EPOCHS = 3, 100
# Of the training patients.
SHARES = (0.1, 0.25, 0.5, 1.0)
