import json
import shutil
import subprocess
import zipfile
from dataclasses import replace
from datetime import date

import pytest

from apps.corpora.core.kinds import Kind
from apps.disclosures.core.datasheet import Sheet, Terms
from apps.disclosures.core.package import place_of_notes, write_package
from apps.formats.core.writing import WRITERS
from apps.surrogates.core.policies import PRESETS, Policy
from tests.factories import ward_notes

TERMS = Terms("Research unit", "A study of gout.", "Expert Determination", "2026-041", "", date(2027, 6, 30))
SHEET = Sheet("c1", date(2027, 1, 1), TERMS, 3, "JSON Lines", "notes.jsonl", PRESETS["hips"], sought=set(Kind))


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
@pytest.mark.parametrize("to", WRITERS)
def test_sha256sum_checks_every_file_of_a_package(tmp_path, to):
    notes, folder = [replace(note, spans=None) for note in ward_notes(3)], tmp_path / "unpacked"
    losses = write_package(notes, to, replace(SHEET, place=place_of_notes(to)), tmp_path / "package.zip")
    with zipfile.ZipFile(tmp_path / "package.zip") as package:
        package.extractall(folder)
        files = len(package.namelist())
    check = ["sha256sum", "--strict", "-c", "SHA256SUMS"]
    checked = subprocess.run(check, cwd=folder, capture_output=True, text=True, check=True)
    assert checked.stdout.count(": OK") == files - 1 >= 3
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (manifest["version"], manifest["notes"]["count"], manifest["notes"]["format"]) == (1, 3, to)
    assert (folder / manifest["notes"]["path"]).exists()
    assert all(loss in " ".join((folder / "DATASHEET.txt").read_text().split()) for loss in losses)


@pytest.mark.parametrize(
    ("policy", "said", "unsaid"),
    [
        (PRESETS["hips"], ["These identifiers are surrogates", "Dates are shifted.", "90+"], ["Dates are real"]),
        (PRESETS["limited-data-set"], ["Dates are real.", "as they were written: city"], ["are shifted", "90+"]),
        (PRESETS["safe-harbor"], ["only their year", "in brackets: patient name"], ["surrogate", "are shifted"]),
        (PRESETS["redaction"], ["replaced by [DATE]", "Ages are hidden"], ["surrogate", "Ages are real"]),
        (Policy.from_dict({"age_jitter": 3, "repeats": "markov"}), ["up to 3 years", "several"], ["Ages are real"]),
    ],
)
def test_the_data_sheet_is_true_of_its_policy(policy, said, unsaid):
    sheet = " ".join(replace(SHEET, policy=policy).text().split())
    assert [words for words in [*said, "For: Research unit", "ends on 2027-06-30"] if words not in sheet] == []
    assert [words for words in [*unsaid, "traced"] if words in sheet] == []
