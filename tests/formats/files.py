"""Files to import, and short ways to import them. The notes are model-written, about invented people."""

import io
import json
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile

from apps.corpora.models import Corpus, Entry, Label, Layer, Note, Patient, PatientRow, StaffRow
from apps.formats.models import Shape, uploads_folder
from tests.factories import api_for


def file(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def jsonl(notes, name="notes.jsonl", ids=True):
    lines = []
    for note in notes:
        line = {"text": note.text, "patient": note.patient, "meta": dict(note.meta)}
        line |= {"id": note.id} if ids else {}
        line |= {} if note.spans is None else {"spans": [span.as_dict() for span in note.spans]}
        lines.append(json.dumps(line) + "\n")
    return file(name, "".join(lines))


def zipped(name, members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return file(name, buffer.getvalue())


def send(team, route, files, **settings):
    form = {name: json.dumps(value) if isinstance(value, dict | list) else value for name, value in settings.items()}
    return api_for(team.manager).post(team.url(route), {"file": files, **form}, format="multipart")


def attempt(team, files, **settings):
    """The job of an import in one call, however it ended."""
    response = send(team, "api:imports", files, **settings)
    assert response.status_code == 202, response.content
    return response.json()


def imported(team, files, **settings):
    job = attempt(team, files, **settings)
    assert job["state"] == "succeeded", job["error"]
    return job


def previewed(team, files, **settings):
    response = send(team, "api:uploads", files, **settings)
    assert response.status_code == 201, response.content
    return response.json()


def all_that_is_stored():
    """Drafts included."""
    models = (Corpus, Note, Layer, Entry, Patient, Label, Shape, PatientRow, StaffRow)
    return {model.__name__: list(model._base_manager.order_by("pk").values()) for model in models}


def uploaded_files():
    return sorted(
        path.relative_to(folder).as_posix()
        for folder in uploads_folder().glob("*")
        for path in folder.rglob("*")
        if path.is_file()
    )
