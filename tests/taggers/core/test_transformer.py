import json
import shutil

import pytest

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.kinds import Kind
from apps.corpora.core.schemes import BUILTIN
from apps.taggers.core import store
from apps.taggers.core.engines import train
from apps.taggers.core.learning.passages import Passage
from apps.taggers.core.tokens import tokenize
from apps.taggers.core.transformer.label_maps import map_classes
from apps.taggers.core.transformer.pieces import Splitter
from tests.taggers.core.samples import invented_notes, marked
from tests.tiny_models import save_classifier, save_encoder, tiny_tokenizer

MARKUP = "saw [Ana Ruiz|NAME] [Ana|NAME] of [Boston|LOCATION], who is [Irish|MISC], in bay [Q12|LOCATION]. "


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp("classifier"))


def ready(folder, notes=(), *, measure=False, **settings):
    settings = {"base_model": str(folder), "epochs": 0} | settings
    return train(notes, engine="transformer", settings=settings, measure=measure, workers=1)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_a_ready_classifier_tags_a_note_far_longer_than_it_reads_at_once(classifier, precision):
    note = marked(MARKUP * 30)
    findings = ready(classifier, precision=precision).find(note.text)
    assert findings.spans == note.spans
    assert all(0.9 < span.score < 1 for span in findings.spans)
    assert findings.doubts


def test_a_ready_classifier_is_stored_whole_and_says_what_it_cannot_find(classifier, tmp_path):
    shutil.copytree(classifier, tmp_path / "base")
    store.save(ready(tmp_path / "base", label_map="per=patient,MISC=O"), tmp_path / "model")
    shutil.rmtree(tmp_path / "base")
    tagger, note = store.load(tmp_path / "model"), marked("[Ana Ruiz|PATIENT] is Irish")
    assert tagger.find(note.text).spans == note.spans
    assert "PER as PATIENT, LOC as LOCATION. It has no label for: date" in tagger.notices[0]


def test_a_ready_classifiers_leaks_are_measured_on_any_gold_that_it_is_given(classifier):
    notes = [marked(f"[Ana|NAME] and [{n}|AGE]", str(n)) for n in range(12)]
    tagger = ready(classifier, notes, measure=True)
    assert (tagger.curve.points[0].leak_rate, tagger.curve.patients) == (0.5, 12)
    assert tagger.scheme.kinds["MISC"] == Kind.OTHER
    assert ready(classifier, measure=True).curve is None


def test_labels_of_any_marking_are_mapped_by_name_and_then_by_kind():
    classes = ["O", "B-HOSPITAL", "L-HOSPITAL", "U-STAFF", "email", "I_GENE"]
    becomes, tags = map_classes(classes, BUILTIN["meddocan"], [])
    assert list(becomes.values()) == ["HOSPITAL", "NOMBRE_PERSONAL_SANITARIO", "CORREO_ELECTRONICO", "GENE"]
    assert tags == [0, 5, 6, 7, 2, 4]


def test_every_token_has_pieces_of_its_own_text():
    tokenizer = tiny_tokenizer()
    text = f"  AnaRuiz \x07 Q12 {'x' * 50} [SEP]"
    passage = Passage(text, tokenize(text), None)
    pieces = Splitter(tokenizer.backend_tokenizer.to_str(), {}, 96).pieces(passage)
    spelt = [
        "".join(tokenizer.convert_ids_to_tokens(pieces.ids[first : last + 1].tolist())).replace("#", "")
        for first, last in zip(pieces.first, pieces.last, strict=True)
    ]
    assert spelt == ["Ana", "Ruiz", "_", "Q", "12", "x" * 12, "[", "SEP", "]"]


def test_fine_tuning_changes_the_kept_layers_and_not_the_pieces_vectors(classifier, tmp_path):
    from safetensors.numpy import load_file

    before = load_file(save_encoder(tmp_path) / "model.safetensors")
    after = ready(tmp_path, invented_notes(2), epochs=1, layers=1).learnt.arrays
    changed = {
        name: (after[own] != before[name]).any() for name in before if (own := f"network.encoder.{name}") in after
    }
    assert changed["encoder.layer.0.output.dense.weight"]
    assert not changed["embeddings.word_embeddings.weight"]
    assert "encoder.layer.1.output.dense.weight" not in changed


def test_what_cannot_be_run_says_why(classifier, tmp_path):
    def refusal(folder, **settings):
        with pytest.raises(ClinSynthError) as caught:
            ready(folder, invented_notes(2), **settings)
        return str(caught.value)

    assert "is not a token classifier" in refusal(save_encoder(tmp_path / "encoder"))
    assert "no label PERSON; its labels are PER, LOC, MISC" in refusal(classifier, label_map="PERSON=NAME")
    assert "takes pairs such as" in refusal(classifier, label_map="PER")
    assert "takes epochs=0" in refusal(classifier, label_map="PER=NAME", epochs=1)
    assert "what LABEL_0 means" in refusal(save_classifier(tmp_path / "unnamed", [f"LABEL_{n}" for n in range(5)]))
    assert "neither a folder nor the name" in refusal(tmp_path / "absent")
    (tmp_path / "encoder/config.json").write_text(json.dumps({"model_type": "t5"}))
    assert "is not an encoder of text" in refusal(tmp_path / "encoder", epochs=1)
