"""Making releases and reading them back, for the tests of the pages and the API."""

import json

from apps.corpora.core.people import PatientRecord
from apps.corpora.models import Entry, Layer, Patient, PatientRow
from apps.corpora.storing import new_entry
from apps.corpora.summaries import summarise_layer
from apps.releases.models import Release
from apps.releases.services import start_release
from tests.factories import finished


def made(job):
    return Release.objects.get(id=finished(job).result["release"])


def release_of(team, corpus, **options):
    """From the corpus's first layer."""
    return made(start_release(actor=team.manager, source=corpus, layer=corpus.layers.first(), **options))


def made_by(response):
    """The release of the job that an API request started."""
    assert response.status_code == 202, response.text
    assert response.json()["state"] == "succeeded", response.json()["error"]
    return Release.objects.get(id=response.json()["result"]["release"])


def notes_of(release):
    """The released notes, by their originals' ids."""
    return {key.original.external_id: key.note for key in release.answer_keys()}


def surrogates_of(release, note_id):
    key = release.answer_keys().get(note__source__external_id=note_id)
    return {
        key.original.text[c.start : c.end]: key.note.text[c.released_start : c.released_end] for c in key.replacements
    }


def lines_of(response):
    assert response.status_code == 200
    return [json.loads(line) for line in b"".join(response).splitlines()]


def list_patient(team, id, **fields):
    record = PatientRecord(id, **fields)
    patient, _ = Patient.objects.get_or_create(project=team.project, external_id=id)
    columns = {name: getattr(record, name) for name in fields}
    return PatientRow.objects.create(project=team.project, patient=patient, **columns)


def add_layer(team, corpus, notes, origin=Layer.Origin.GOLD):
    layer = corpus.layers.create(name=origin.label, origin=origin, created_by=team.manager)
    Entry.objects.bulk_create(new_entry(None, layer, corpus.notes.get(external_id=n.id), n.spans) for n in notes)
    summarise_layer(layer, None)
    layer.save()
    return layer
