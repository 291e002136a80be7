import json

import pytest

from apps.base.core.errors import ClinSynthError, InputError
from apps.synthesis.core import store
from apps.synthesis.core.training import train
from tests.synthesis.core.tiny import STORED, WORDS, make_notes, make_plan, on_the_stored_base


@pytest.fixture
def folder(tmp_path):
    train(make_plan(epsilon=4), make_notes(), tmp_path)
    return tmp_path


def test_a_generator_holds_its_statement_and_only_plain_files(folder):
    statement = store.load(folder).statement
    assert (statement.is_private, statement.unit, statement.epsilon, statement.delta) == (True, "patient", 4, 1e-6)
    assert [each.name for each in statement.mechanisms] == ["terms", "labels"]
    assert all(part in "\n".join(statement.lines()) for part in ("ε = 4", "Accountant", "Outside the guarantee"))
    assert {path.name for path in folder.iterdir()} == {store.MANIFEST, "terms.safetensors", "labels.safetensors"}
    assert not any(path.stat().st_mode & 0o077 for path in folder.iterdir())
    with pytest.raises(ClinSynthError, match="no perplexity"):
        store.load(folder).perplexity(make_notes(1))


def test_a_generator_of_the_first_format_still_writes():
    generator = store.load(STORED["terms"])
    assert generator.statement.epsilon == 8
    (note,) = generator.generate(1, label="Bone", seed=0)
    assert set(note.text.split()) >= set(WORDS["Bone"][:3])


@pytest.mark.parametrize(("engine", "perplexity"), [("seqgan", 4.301), ("finetune", 29.79), ("steered", 258.8)])
def test_a_network_of_the_first_format_still_scores_as_it_did_and_writes(engine, perplexity, monkeypatch):
    monkeypatch.setattr("apps.synthesis.core.language.models.has_fast_bfloat16", lambda device: False)
    generator = on_the_stored_base(store.load(STORED[engine]))
    assert generator.perplexity(make_notes(4)) == pytest.approx(perplexity, rel=0.002)
    assert [note.meta["ward"] for note in generator.generate(2, label="Bone", seed=0)] == ["Bone", "Bone"]


def test_a_damaged_edited_or_newer_generator_is_refused(folder):
    manifest = json.loads((folder / store.MANIFEST).read_bytes())
    (folder / "terms.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"terms\.safetensors: is missing or damaged"):
        store.load(folder)
    for edit, cause in ({"statement": {**manifest["statement"], "epsilon": 1}}, "edited"), ({"version": 2}, "newer"):
        (folder / store.MANIFEST).write_text(json.dumps(manifest | edit))
        with pytest.raises(InputError, match=cause):
            store.load(folder)
    with pytest.raises(InputError, match="not a generator"):
        store.load(folder / "elsewhere")
