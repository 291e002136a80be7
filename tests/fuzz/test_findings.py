"""One case of each kind of fault that fuzzing has found."""

import gzip
import json

import numpy as np
import pytest
from safetensors import numpy as safetensors

from apps.base.core.errors import ClinSynthError, InputError
from apps.disclosures.core.fingerprints.matching import squeezed
from apps.formats.core.people import read_patients
from apps.formats.core.reading import preview
from apps.formats.core.tables import table
from apps.surrogates.core.replacers import names
from apps.synthesis.core.store import MANIFEST as GENERATOR
from apps.taggers.core.store import MANIFEST as MODEL
from tests.fuzz.damage import unzipped, zipped
from tests.fuzz.targets import TARGETS

DEEP, LONG = "[" * 5000 + "]" * 5000, "9" * 5000
UNREADABLE = "that this release of ClinSynth cannot read"


@pytest.fixture
def refusal(tmp_path):
    def of(name, content):
        (path := tmp_path / "file.json").write_bytes(content.encode() if isinstance(content, str) else content)
        with pytest.raises(ClinSynthError) as refused:
            TARGETS[name].read(path)
        return str(refused.value)

    return of


def test_a_message_is_one_line_that_a_database_can_store():
    assert (
        str(InputError("no field a\0\ud800\x1b\r\nb", "x\udc80", 2))
        == "x\ufffd, line 2: no field a\ufffd\ufffd\ufffd b"
    )
    assert str(ClinSynthError("a\nb\0")) == "a b\ufffd"


@pytest.mark.parametrize("name", ["scheme", "policy", "site-rules"])
def test_settings_that_python_or_a_database_cannot_take_are_refused(name, refusal):
    for value in (DEEP, LONG):
        assert "nested too deeply, or a number is too long" in refusal(name, f'{{"version": {value}}}')
    for text in ("\0", "\ud800"):
        assert "NUL or half a character" in refusal(name, json.dumps({"title": text, "labels": {text: "date"}}))


def test_an_empty_label_and_a_nested_key_file_are_refused(refusal):
    assert "a label is empty" in refusal("scheme", '{"labels": {" ": "date"}}')
    assert "not a whole ClinSynth key file" in refusal("release-key", f'{{"format": {DEEP}}}')


def test_the_names_of_columns_can_be_shown_and_stored(tmp_path):
    (path := tmp_path / "table.json").write_text(json.dumps({"id": "1", "name": "Ana", "a\0\ud800": "x"}))
    assert preview(path).report.columns == ["id", "name", "a\ufffd\ufffd"]
    assert [one.attributes for one in read_patients(path)] == [{"a\ufffd\ufffd": "x"}]


@pytest.mark.parametrize(("name", "cause"), [("answer-key", "does not lead"), ("earlier-delivery", "does not fit")])
def test_an_answer_keys_offsets_lie_within_their_texts(name, cause, refusal):
    whole = TARGETS[name].seeds["key.jsonl"].decode()
    for left in ("[0, 9]", "[-1, 0]"):
        assert cause in refusal(name, whole.replace("[0, 1]", left))
    for number, flag in (('"start": 0', '"start": false'), ("[0, 1]", "[0, true]")):
        assert "--answer-key writes it" in refusal(name, whole.replace(number, flag))
    assert "answer key" in refusal(name, DEEP)


def test_traced_text_may_hold_an_endless_character_reference():
    assert squeezed(f"Jos&#233; &#{LONG}") == f"jose{LONG}"


@pytest.mark.whole_site
def test_a_span_of_many_names_takes_no_quadratic_work(tmp_path, monkeypatch):
    looks, stressless = [], names._stressless
    monkeypatch.setattr(names, "_stressless", lambda name: looks.append(name) or stressless(name))
    (path := tmp_path / "patient_name.0").write_text("Dr. O'Neil-McKay, Ana J., MD" * 100)
    TARGETS["identifier"].read(path)
    assert len(looks) < 20_000


def test_a_table_of_many_columns_takes_no_quadratic_work(tmp_path, monkeypatch):
    comparisons = []

    class Name(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            comparisons.append(other)
            return str.__eq__(self, other)

    monkeypatch.setattr(table, "unguarded", Name)
    (path := tmp_path / "wide.csv").write_text(",".join(["id", "text", *(f"c{n}" for n in range(500))]) + "\n1,Seen.")
    assert [note.text for note in preview(path).notes] == ["Seen."]
    assert 500 < len(comparisons) < 50_000


def at(*path, put):
    def change(content):
        packed = content.startswith(b"\x1f\x8b")
        inner = document = json.loads(gzip.decompress(content) if packed else content)
        for key in path[:-1]:
            inner = inner[key]
        inner[path[-1]] = put
        return gzip.compress(json.dumps(document).encode()) if packed else json.dumps(document).encode()

    return change


def filled(value):
    def change(content):
        size = int.from_bytes(content[:8], "little")
        arrays = {
            name: np.full_like(one, value) if one.dtype.kind == "f" else one
            for name, one in safetensors.load(content).items()
        }
        return safetensors.save(arrays, json.loads(content[8 : 8 + size]).get("__metadata__"))

    return change


def without_part(name):
    def change(content):
        manifest = json.loads(content)
        del manifest["parts"][name]
        return json.dumps(manifest).encode()

    return change


@pytest.mark.whole_site
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "file", "change", "cause"),
    [
        ("model-crf", "lexicon.json.gz", lambda content: content[:-9], "is damaged; copy the model again"),
        ("model-crf", "labels.json", at(0, put={}), UNREADABLE),
        ("model-crf", MODEL, lambda content: DEEP.encode(), "is damaged or was edited"),
        ("model-crf", MODEL, at("engine_version", put=float("inf")), UNREADABLE),
        ("model-ensemble", MODEL, at("defended_curve", "points", 0, "upper_bound", put=-1), UNREADABLE),
        ("model-ensemble", MODEL, at("defended_curve", "tally", "misses", 0, 0, put=9), UNREADABLE),
        ("model-neural-crf", "weights.safetensors", filled(np.nan), "its weights give no numbers"),
        ("model-neural-crf", "description.json.gz", at("labels", put=[]), "do not fit its description"),
        ("model-semi-crf", "description.json.gz", at("settings", put={}), "do not fit its description"),
        ("model-transformer", "description.json.gz", at("details", "tokenizer", put="{"), "tokenizer is damaged"),
        ("model-transformer", "description.json.gz", at("details", "config", "is_decoder", put="x"), "do not fit"),
        ("model-transformer", "description.json.gz", at("details", "config", "n_layers", put=2**31), "do not fit"),
        ("generator-terms", GENERATOR, at("statement", "patients", put={}), UNREADABLE),
        ("generator-terms", GENERATOR, at("plan", "label_values", put=["one"]), UNREADABLE),
        ("generator-terms", "labels.safetensors", filled(np.nan), UNREADABLE),
        ("generator-terms", "votes.safetensors", filled(-1), UNREADABLE),
        ("generator-steered", GENERATOR, without_part("terms"), UNREADABLE),
        ("generator-steered", GENERATOR, at("plan", "settings", "rank", put=3), "do not fit its settings"),
        ("generator-finetune", GENERATOR, without_part("adapters"), UNREADABLE),
        ("generator-finetune", "adapters.safetensors", filled(np.nan), "give no numbers"),
        ("generator-seqgan", GENERATOR, without_part("networks"), UNREADABLE),
        ("generator-seqgan", GENERATOR, at("plan", "settings", "width", put=13), "do not fit its settings"),
        ("generator-seqgan", "networks.safetensors", filled(3e38), "give no numbers"),
        ("generator-seqgan", "networks.safetensors", lambda old: old.replace(b"BPE", b"BP?"), "vocabulary is damaged"),
    ],
)
def test_a_folder_that_was_edited_and_sealed_again_is_refused(name, file, change, cause, refusal):
    members = unzipped(TARGETS[name].seeds["folder.zip"])
    assert cause in refusal(name, zipped({**members, file: change(members[file])}))
