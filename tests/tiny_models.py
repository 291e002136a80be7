"""Hugging Face models small enough to build within a test, so that none is downloaded."""

import string

CLASSES = ("O", "B-PER", "I-PER", "B-LOC", "B-MISC")
# What the ready classifier makes of a word's first piece, wherever it stands.
KNOWN = {"Ana": "B-PER", "Ruiz": "I-PER", "Boston": "B-LOC", "Q": "B-LOC", "Irish": "B-MISC"}
_SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


def tiny_tokenizer():
    from transformers import BertTokenizer

    letters = string.ascii_letters + string.digits
    words = [*KNOWN, "Patient", "Seen", "helps", "Takes", "daily", "##12"]
    pieces = [*_SPECIAL, *words, *string.punctuation, *letters, *(f"##{letter}" for letter in letters)]
    return BertTokenizer({piece: at for at, piece in enumerate(dict.fromkeys(pieces))}, do_lower_case=False)


def _config(tokenizer, **fields):
    from transformers import BertConfig

    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "max_position_embeddings": 64}
    return BertConfig(vocab_size=len(tokenizer), num_hidden_layers=2, **sizes, **fields)


def save_encoder(folder):
    import torch
    from transformers import BertModel

    torch.manual_seed(0)
    tokenizer = tiny_tokenizer()
    tokenizer.save_pretrained(folder)
    BertModel(_config(tokenizer)).save_pretrained(folder)
    return folder


def save_classifier(folder, classes=CLASSES):
    """Its weights are set, not trained: each piece's vector points at its class, and the layers pass it through."""
    import torch
    from transformers import BertForTokenClassification

    tokenizer = tiny_tokenizer()
    tokenizer.save_pretrained(folder)
    model = BertForTokenClassification(_config(tokenizer, id2label=dict(enumerate(classes))))
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.fill_(name.endswith("LayerNorm.weight"))
        for piece, number in tokenizer.get_vocab().items():
            model.get_input_embeddings().weight[number, CLASSES.index(KNOWN.get(piece, "O"))] = 1
        model.classifier.weight[:, : len(CLASSES)] = 1.5 * torch.eye(len(CLASSES))
    model.save_pretrained(folder)
    return folder
