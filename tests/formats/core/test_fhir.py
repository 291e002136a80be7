import base64
import json

import pytest

from apps.corpora.core.notes import Note
from apps.formats.core.writing import write_notes


def attachment(text, content_type="text/plain", encoding="utf-8"):
    return {"contentType": content_type, "data": base64.b64encode(text.encode(encoding)).decode()}


def document(*attachments, id="d1", subject="Patient/p1", **more):
    content = [{"attachment": each} for each in attachments]
    return {
        "resourceType": "DocumentReference",
        "id": id,
        "subject": {"reference": subject},
        "content": content,
        **more,
    }


def bundle(*resources):
    return json.dumps({"resourceType": "Bundle", "entry": [{"resource": each} for each in resources]}, indent=1)


@pytest.mark.parametrize(
    "subject",
    ["Patient/p1", "urn:uuid:p1", "https://example.org/fhir/Patient/p1/_history/2", "Patient?identifier=mrn|p1"],
)
def test_a_bundle_gives_its_documents_with_their_patients(inputs, subject):
    content = bundle({"resourceType": "Patient", "id": "p1"}, document(attachment("Pt Ana\r\n"), subject=subject))
    assert inputs.notes("b.json", content) == [Note("d1", "Pt Ana\r\n", "p1")]


@pytest.mark.parametrize(
    "attachments",
    [
        [attachment("José", "text/plain; charset=ISO-8859-1", "latin-1")],
        [attachment("José", encoding="utf-16")],
        [attachment("%PDF", "application/pdf"), attachment("<p>Jos&eacute;</p>", "text/html")],
        [attachment("<p>Other</p>", "text/html"), attachment("José")],
        [attachment("{\\rtf1 Jos\\'e9}", "text/rtf")],
    ],
)
def test_the_plainest_form_of_a_document_is_read(inputs, attachments):
    assert [note.text for note in inputs.notes("d.json", json.dumps(document(*attachments)))] == ["José"]


def test_a_bulk_folder_gives_its_notes_and_says_what_it_skipped(inputs):
    documents = [
        document({"url": "Binary/b1"}, id="linked"),
        document({"url": "https://example.org/scan"}, id="elsewhere"),
        document(attachment("Wrong patient"), id="wrong", status="entered-in-error"),
        document(attachment("Inline"), id="inline"),
    ]
    inputs.save("DocumentReference.000.ndjson", "\n".join(map(json.dumps, documents)))
    inputs.save("Binary.000.ndjson", json.dumps({"resourceType": "Binary", "id": "b1", **attachment("Linked")}))
    inputs.save("Patient.000.ndjson", json.dumps({"resourceType": "Patient", "text": {"div": "Ana"}}))
    inputs.save("log.ndjson", json.dumps({"eventId": "kickoff"}))
    assert [(note.id, note.text) for note in inputs.read()] == [("inline", "Inline"), ("linked", "Linked")]
    assert "entered in error, skipped: 1" in inputs.notices
    assert "(a link, a PDF or an image), skipped: 1" in inputs.notices


def test_broken_base64_is_refused(inputs):
    assert "line 1: an attachment's data is not valid base64" in inputs.refusal(
        "d.ndjson", json.dumps(document({"data": "a*b"}))
    )


@pytest.mark.parametrize("name", ["out.ndjson", "out.json"])
def test_nothing_of_the_old_wrapper_is_written(inputs, name):
    wrapper = {
        "author": [{"display": "Dr. Lee"}],
        "identifier": [{"value": "778899"}],
        "description": "Ana",
        "date": "2024-01-31T10:00:00Z",
    }
    (note,) = inputs.notes("d.json", json.dumps(document({**attachment("Fine"), "title": "Ruiz"}, **wrapper)))
    write_notes([Note("r1", note.text, "rp1")], "fhir", inputs.folder / name)
    written = json.loads((inputs.folder / name).read_text())
    resource = written["entry"][0]["resource"] if name == "out.json" else written
    assert resource == document(
        attachment("Fine", "text/plain; charset=utf-8"), id="r1", subject="Patient/rp1", status="current"
    )


def test_contained_patients_are_not_one_for_sharing_a_local_id(inputs):
    patients = [{"resourceType": "Patient", "id": "pat", "identifier": [{"value": mrn}]} for mrn in ("01", "02", None)]
    documents = [
        document(attachment("Seen."), id=f"d{number}", subject="#pat", contained=[patient])
        for number, patient in enumerate(patients)
    ]
    assert [note.patient for note in inputs.notes("b.json", bundle(*documents))] == ["01", "02", None]


def test_rtf_that_is_labelled_as_plain_text_is_read_as_rtf(inputs):
    content = bundle(document(attachment(r"{\rtf1\ansi Pt Jos\'e9}")))
    assert inputs.notes("b.json", content) == [Note("d1", "Pt José", "p1")]


@pytest.mark.parametrize("patient_id", ["u1", "p1"])
def test_a_bundle_may_refer_to_its_entries_by_uuid(inputs, patient_id):
    entries = [
        {"resource": document({"url": "urn:uuid:u2"}, subject="urn:uuid:u1")},
        {"fullUrl": "urn:uuid:u1", "resource": {"resourceType": "Patient", "id": patient_id}},
        {"fullUrl": "urn:uuid:u2", "resource": {"resourceType": "Binary", "id": "b1", **attachment("Seen.")}},
    ]
    notes = inputs.notes("b.json", json.dumps({"resourceType": "Bundle", "entry": entries}))
    assert notes == [Note("d1", "Seen.", "u1")]
    assert ("no patient table will match them: 1" in inputs.notices) == (patient_id != "u1")
