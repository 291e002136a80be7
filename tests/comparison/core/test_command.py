import csv
import json
import os
from dataclasses import replace

import pytest
from django.core.management import call_command

from apps.base.core.errors import ClinSynthError
from apps.comparison.management.commands.compare import Command
from apps.formats.core.writing import write_notes
from tests.command_line import clinsynth
from tests.comparison.core.notes import make_notes, renamed

WARDS = ("=Heart", "Bone\x1b[2J")


def notes(side, count=30):
    return make_notes(side, count, wards=WARDS)


@pytest.fixture
def files(tmp_path):
    def write(synthetic=None, holdout=None):
        paths = [tmp_path / name for name in ("real.csv", "synthetic.jsonl", "test.csv")]
        for path, own in zip(paths, (notes("real"), synthetic or notes("s"), holdout or notes("h")), strict=True):
            write_notes(own, path.suffix[1:], path)
        return [str(paths[0]), str(paths[1]), "--holdout", str(paths[2])]

    return write


def compare(*arguments):
    call_command(Command(), *map(str, arguments))


def test_json_has_the_headline_figures_with_no_network_home_folder_or_torch(files, tmp_path):
    environment = {
        **os.environ,
        "HF_HUB_OFFLINE": "1",
        "CLINSYNTH_HOME": str(tmp_path / "home"),
        "PYTHONPROFILEIMPORTTIME": "1",
    }
    done = clinsynth("compare", *files(), "--label", "ward", "--json", env=environment)
    assert done.returncode == 0, done.stderr[-2000:]
    found = json.loads(done.stdout)
    assert min(found["tstr"], found["mauve"]) > 0.8
    assert 0.3 < found["ac1"] < 0.7
    assert (found["flagged"], found["notes"]) == ([], {"real": 30, "synthetic": 30, "holdout": 30})
    assert "sign1" not in done.stdout
    assert " torch\n" not in done.stderr
    assert not (tmp_path / "home").exists()


def test_an_overlap_fails_in_one_line_and_leaves_no_tables(files, tmp_path):
    done = clinsynth("compare", *files(holdout=notes("real")), "--json", "--tables", tmp_path / "tables")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "held-out patients overlap the training set" in done.stderr
    assert not (tmp_path / "tables").exists()


def test_a_label_missing_on_one_side_gives_null_and_says_why(files, capsys):
    compare(
        *files([replace(note, meta={}) for note in notes("s")]),
        "--label",
        "ward",
        "--json",
        "--measures",
        "documents,mauve",
    )
    out, err = capsys.readouterr()
    assert json.loads(out)["tstr"] is None
    assert json.loads(out)["mauve"] > 0.8
    assert "the label ward is missing from the synthetic notes" in err


@pytest.mark.parametrize(
    ("count", "flags", "message"),
    [
        (3, [], "too few synthetic notes: 3"),
        (30, ["--label", "wrad"], "no note has a value for the label field wrad"),
        (30, ["--label-values", "a,b"], "needs --label"),
        (30, ["--measures", "encoder", "--encoder", "/no/such/folder"], "neither a folder nor"),
    ],
)
def test_bad_input_names_its_cause(files, count, flags, message):
    with pytest.raises(ClinSynthError, match=message):
        compare(*files(notes("s", count)), *flags)


@pytest.mark.parametrize("confidential", [False, True])
def test_text_and_tables_quote_real_notes_only_when_asked(files, tmp_path, capsys, confidential):
    flags = ["--label", "ward", "--measures", "documents,copying,words", "--tables", tmp_path / "tables"]
    compare(*files(renamed(notes("real"))), *flags, *["--confidential"] * confidential)
    out, err = capsys.readouterr()
    assert "Copied notes: 100.0% (real notes: 0.0%)  FLAGGED" in out
    assert "Flagged as possible leaks: copied notes" in err
    assert "\x1b" not in out
    tables = {path.stem: path.read_text(encoding="utf-8-sig") for path in (tmp_path / "tables").iterdir()}
    assert ("examination" in out) == ("examination" in "".join(tables.values())) == confidential
    assert ("confidential-pairs" in tables) == confidential
    rows = {row["Measure"]: row for row in csv.DictReader(tables["figures"].splitlines())}
    assert [rows["copied"][column] for column in ("Value", "Ceiling", "Flagged")] == ["1.0", "0.0", "yes"]
    assert ",'=Heart," in tables["by_label"]
