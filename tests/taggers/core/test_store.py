import json
import shutil
from pathlib import Path

import pytest

from apps.base.core.errors import InputError
from apps.base.core.manifests import sealed
from apps.taggers.core import store, wordlists
from apps.taggers.core.crf.features_v1 import Features
from apps.taggers.core.crf.sequences import passages
from apps.taggers.core.pipeline import tag_patient
from tests.taggers.core.samples import invented_notes

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(STORED / "crf-1", tmp_path / "model")


def test_a_loaded_model_tags_as_the_trained_one_without_the_packages_lists(crf, tmp_path, monkeypatch):
    store.save(crf, tmp_path / "model")
    for name in ("zipfs", "first_names", "surnames", "cities", "us_towns"):
        monkeypatch.delattr(wordlists, name)
    loaded, notes = store.load(tmp_path / "model"), invented_notes(2, seed=5)
    assert (loaded.language, loaded.scheme, loaded.curve) == (crf.language, crf.scheme, crf.curve)
    assert list(loaded.scheme.kinds) == list(crf.scheme.kinds)
    before, after = ([[s.as_dict() for s in note.spans] for note in tag_patient(own, notes)] for own in (crf, loaded))
    assert before == after
    assert all(before)
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "model").iterdir()} == {0}


def test_a_model_of_version_1_keeps_its_features_and_its_output_for_ever():
    """If this fails, users' stored models have changed. Add a new version of the features, and leave these files."""
    tagger, expected = store.load(STORED / "crf-1"), json.loads((STORED / "crf-1.json").read_bytes())
    text = expected["text"]
    rows = Features(tagger._lexicon).of(text, next(passages(text)))
    assert [" ".join(row) for row in rows] == expected["features"]
    assert [span.as_dict() for span in tagger.find(text).spans] == expected["spans"]


def test_the_rule_tagger_is_stored_too(rules, tmp_path):
    store.save(rules, tmp_path)
    assert store.load(tmp_path).find("Dr. Lee") == rules.find("Dr. Lee")


@pytest.mark.parametrize("name", ["weights.crfsuite", "lexicon.json.gz", "labels.json", store.MANIFEST])
def test_a_truncated_or_missing_file_is_named(model, name):
    (model / name).write_bytes((model / name).read_bytes()[:20])
    with pytest.raises(InputError, match=f"{name}: is damaged"):
        store.load(model)
    (model / name).unlink()
    with pytest.raises(InputError, match=name):
        store.load(model)


def edit(model, **fields):
    manifest = json.loads((model / store.MANIFEST).read_bytes()) | fields
    (model / store.MANIFEST).write_text(json.dumps(manifest))
    return manifest


def test_an_edited_manifest_is_refused(model):
    edit(model, language="es")
    with pytest.raises(InputError, match="damaged or was edited"):
        store.load(model)


@pytest.mark.parametrize("newer", [{"version": 2}, {"engine_version": 2}, {"engine": "oracle"}])
def test_a_model_from_a_newer_release_is_refused(model, newer):
    manifest = edit(model, **newer)
    del manifest["checksum"]
    edit(model, **sealed(manifest))
    with pytest.raises(InputError, match="newer release"):
        store.load(model)


def test_saving_replaces_a_model_and_nothing_else(rules, model, tmp_path):
    store.save(rules, model)
    assert [path.name for path in model.iterdir()] == [store.MANIFEST]
    with pytest.raises(InputError, match="already holds files"):
        store.save(rules, tmp_path)
