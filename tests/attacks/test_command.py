import json
from dataclasses import replace

import pytest

from apps.attacks.core.answer_keys import join
from apps.attacks.management.commands.attack import Command
from apps.base.core.errors import ClinSynthError, InputError
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.formats.core.reading import read_notes
from apps.formats.core.writing import write_notes
from apps.surrogates.core.keys import save_key
from apps.surrogates.core.policies import DEFAULT_POLICY
from tests.attacks.samples import as_tagged, gold_notes
from tests.command_line import clinsynth
from tests.surrogates.marking import KEYS
from tests.tiny_models import save_encoder


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, gold = tmp_path_factory.mktemp("release"), gold_notes()
    write_notes(gold, "jsonl", folder / "gold.jsonl")
    write_notes(as_tagged(gold), "jsonl", folder / "tagged.jsonl")
    (folder / "patients.csv").write_text("patient,sex\n" + "".join(f"p{n},{'fm'[n % 2]}\n" for n in range(50)))
    save_key(KEYS[0], folder / "key")  # What an attacker finds depends on the surrogates.
    arguments = "tagged.jsonl --from-spans --key-file key --answer-key key.jsonl --out out.jsonl"
    done = clinsynth("deidentify", *arguments.split(), cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def run(files, monkeypatch, capsys):
    monkeypatch.chdir(files)

    def attack(line):
        command = Command()
        command.handle(**vars(command.create_parser("clinsynth", "attack").parse_args(line.split())))
        return capsys.readouterr().out

    return attack


def test_the_parrot_prints_its_figures_and_note_text_only_on_request(run):
    line = "parrot out.jsonl --gold gold.jsonl --answer-key key.jsonl --set iterations=20"

    printed, shown = run(f"{line} --json"), run(f"{line} --show 3")

    assert json.loads(printed)["attackers"]["parrot"]["by_kind"]["patient_name"]["leaks_exposed"] == 3
    assert "vexley" not in printed
    assert "Per [vexley]" in shown
    assert "exposed 3 of 3 leaks" in shown


def test_linkage_joins_the_table_and_the_metadata_through_the_answer_key(run):
    line = "linkage out.jsonl --originals gold.jsonl --answer-key key.jsonl --patients patients.csv --sizes 1"

    found, text = json.loads(run(f"{line} --attributes Sex,area --json")), run(f"{line} --attributes area --show 1")

    assert [one["by_source"]["release"]["auc"]["value"] for one in found["attributes"]] == [1, 1]
    assert (found["population"]["people"], found["attributes"][1]["people_missing"]) == (50, 10)
    assert "ploughing" not in json.dumps(found)
    assert "ploughing" in text
    assert "Among 50 people" in text


def test_the_encoder_can_be_the_attacker(run, tmp_path):
    encoder = f"--classifier encoder --base-model {save_encoder(tmp_path)} --epochs 1"

    found = json.loads(run(f"linkage gold.jsonl --attributes area --sizes 1 --workers 1 --json {encoder}"))

    assert found["attributes"][0]["by_source"]["release"]["notes"] == 40


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("parrot out.jsonl", "cannot run: without gold"),
        ("parrot out.jsonl --gold out.jsonl --answer-key key.jsonl", "has spans for none"),
        ("parrot gold.jsonl --gold gold.jsonl --answer-key key.jsonl", "is it this release's answer key"),
        ("parrot out.jsonl --gold gold.jsonl --answer-key patients.csv", "line 1: is not a line of an answer key"),
        ("linkage out.jsonl --attributes sex --patients patients.csv", "lists none of these notes' patients"),
        ("linkage out.jsonl --attributes sex --answer-key key.jsonl", "give the --originals too"),
        ("linkage gold.jsonl --attributes shoe", "has a field shoe; they have: area"),
    ],
)
def test_bad_input_names_its_cause(run, line, cause):
    with pytest.raises(ClinSynthError, match=cause):
        run(line)


def test_harmless_words_that_stayed_at_a_spans_edge_are_read_from_the_answer_key(tmp_path):
    change = {"start": 0, "end": 7, "label": "X", "released_start": 0, "released_end": 7, "left": [4, 0]}
    (key := tmp_path / "key.jsonl").write_text(json.dumps({"id": "a", "released_id": "b", "replacements": [change]}))

    (joined,) = join([Note("b", "The Elm")], [Note("a", "The Oak")], key, DEFAULT_SCHEME)

    assert joined.replacements[0].treated(DEFAULT_POLICY) == Span(4, 7, "X")


def test_an_answer_key_is_read_however_it_was_saved_but_not_for_other_originals(files, tmp_path):
    release, key = list(read_notes(files / "out.jsonl")), tmp_path / "key.jsonl"
    key.write_text((files / "key.jsonl").read_text() + "\n", encoding="utf-16", newline="\r\n")

    assert {len(one.replacements) for one in join(release, gold_notes(), key, DEFAULT_SCHEME)} == {4}
    with pytest.raises(InputError, match="does not lead from the note"):
        join(release, [replace(one, text=f" {one.text}") for one in gold_notes()], key, DEFAULT_SCHEME)
