import hashlib
import io
import json
import zipfile
from functools import cache

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.audit.models import Entry
from apps.base.core.manifests import sealed
from apps.taggers.core import engines, store
from apps.taggers.models import Evaluation, Tagger
from apps.taggers.services import start_evaluation
from tests.factories import Team, api_for, client_for, finished, ward_notes

MANIFEST, WEIGHTS = store.MANIFEST, "weights.crfsuite"


@cache
def trained():
    return engines.train(ward_notes(6), settings={"iterations": 15}, measure=False)


@pytest.fixture
def files(tmp_path):
    """A model as `clinsynth train` leaves it."""
    store.save(trained(), tmp_path / "model")
    return {path.name: path.read_bytes() for path in (tmp_path / "model").iterdir()}


def zipped(files, folder=""):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(folder + name, content)
    return packed.getvalue()


def upload(team, content):
    file = SimpleUploadedFile("Ward model.zip", content)
    return api_for(team.manager).post(team.url("api:import-tagger"), {"file": file}, format="multipart").json()


def resealed(files, /, **changes):
    """With checksums that fit, so that only a deeper check can refuse it."""
    manifest = json.loads(files[MANIFEST])
    del manifest["checksum"]
    manifest["files"] = {name: hashlib.sha256(files[name]).hexdigest() for name in manifest["files"]}
    manifest |= changes
    return files | {MANIFEST: json.dumps(sealed(manifest))}


def test_a_model_goes_in_and_out_and_in_again_and_its_patients_are_unknown(team, files, site):
    assert upload(team, zipped(files | {"notes.txt": b"stray"}))["state"] == "succeeded"
    first, client = Tagger.objects.get(), client_for(team.manager)
    assert sorted(path.name for path in (site / "files").rglob("*") if path.is_file()) == sorted(files)

    assert "holds words from the notes" in client.get(team.url("taggers:export", first.id)).text
    exported = b"".join(client.post(team.url("taggers:export", first.id)))
    assert Entry.objects.first().details["content"] == "model"
    assert "ward-model/CONFIDENTIAL.txt" in zipfile.ZipFile(io.BytesIO(exported)).namelist()

    other = Team(prefix="other-")
    second = Tagger.objects.get(id=upload(other, exported)["result"]["tagger"])
    assert (second.name, second.fingerprint) == ("Ward model", first.fingerprint)
    gold = other.corpus(ward_notes(3)).layers.get()
    assert f'value="{gold.id}" selected' in client_for(other.manager).get(other.url("taggers:evaluate")).text
    finished(start_evaluation(actor=other.manager, gold=gold, tagger=second))
    evaluation = Evaluation.objects.get()
    assert evaluation.scores["strict"]["f1"] > 0.9
    assert "on patients unknown here" in evaluation.warnings[0]


FAULTS = {
    "not a zip file": lambda files: files[MANIFEST],
    "damaged or cut short": lambda files: zipped(files)[:-40],
    "holds no ClinSynth model": lambda files: zipped({"config.json": b"{}"}),
    "more than one model": lambda files: zipped({f"{one}/{name}": files[name] for one in "ab" for name in files}),
    "missing from the zip": lambda files: zipped({MANIFEST: files[MANIFEST]}),
    "checksum differs": lambda files: zipped(files | {WEIGHTS: b"other"}, "model/"),
    "outside its folder": lambda files: zipped(files | {"../escaped": b""}),
    "not a plain name": lambda files: zipped(resealed(files, files={"../upload.zip": ""})),
    "newer release": lambda files: zipped(resealed(files, version=99)),
    "weights.crfsuite: is damaged": lambda files: zipped(resealed(files | {WEIGHTS: files[WEIGHTS][:200]})),
    "unpacks past the limit": lambda files: zipped(files | {WEIGHTS: bytes(40 * 2**20)}),
}


def test_a_bad_upload_is_refused_with_its_cause_and_leaves_nothing(team, files, site, monkeypatch):
    monkeypatch.setenv("CLINSYNTH_MAX_UNPACKED_MB", "30")
    for reasons, spoil in FAULTS.items():
        job = upload(team, spoil(files))
        assert job["state"] == "failed"
        assert any(reason in job["error"] for reason in reasons.split("|")), (reasons, job["error"])
        assert str(site) not in job["error"]
    assert not Tagger.with_drafts.exists()
    assert not list((site / "files").iterdir())


def test_a_model_of_another_language_is_refused_and_other_labels_are_pointed_out(site, files):
    assert "reads English" in upload(Team(language="es"), zipped(files))["error"]
    assert "labels that this project lacks" in upload(Team("i-", scheme="meddocan"), zipped(files))["notices"][0]
