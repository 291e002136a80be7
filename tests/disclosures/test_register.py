import csv
import hashlib
import io
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.corpora.models import Corpus, Protection
from apps.demo import disclosure_steps, oversight_steps
from apps.disclosures.models import Copy, Transfer
from apps.disclosures.register import making
from apps.projects.steps import steps_for
from tests.disclosures.disclosing import copy_of, disclosed, download, marked_notes
from tests.factories import api_for, client_for, ward_notes
from tests.oversight.approving import approved, asked
from tests.releases.making import release_of


@pytest.fixture
def release(team):
    return release_of(team, team.corpus(ward_notes(3)))


def sheet_of(team, copy):
    return " ".join(download(team, copy)["DATASHEET.txt"].decode().split())


def test_an_approved_release_leaves_only_as_a_registered_copy(team, release):
    request, api = approved(team, release.corpus), api_for(team.manager)
    entry = request.disclosure
    for name, row in (("releases:download", release), ("api:download-release", release), ("api:notes", release.corpus)):
        client = client_for(team.manager) if name.startswith("releases") else api
        refused = client.get(team.url(name, row.id))
        assert refused.status_code == 400
        assert "own registered copy" in refused.text
        assert entry.get_absolute_url() in refused.text
    assert (
        client_for(team.manager).get(team.url("disclosures:for-approval", request.id)).url == entry.get_absolute_url()
    )
    assert not Transfer.objects.exists()

    job = api.post(team.url("api:copies", entry.id), {"to": "csv"}).json()
    response = api.get(team.url("api:download-copy", job["result"]["copy"]))
    body = b"".join(response)
    digest = hashlib.sha256(body).hexdigest()
    assert api.get(team.url("api:copy", job["result"]["copy"])).json()["sha256"] == digest
    [transfer] = api.get(team.url("api:transfers", entry.id)).json()["results"]
    assert (transfer["sha256"], transfer["size"]) == (digest, len(body))
    [listed] = api.get(team.url("api:register"), {"sha256": digest[:12].upper()}).json()["results"]
    assert (listed["recipient_name"], listed["purpose"], listed["stage"]) == (
        "Research unit",
        "A study of gout.",
        "held",
    )
    assert (listed["agreement_sha256"], listed["stopped"]) == (request.agreement_sha256, None)


def test_a_project_that_never_had_an_officer_downloads_as_before(team, release):
    assert client_for(team.manager).get(team.url("releases:download", release.id)).status_code == 200
    assert not team.project.disclosures.exists()


@pytest.mark.parametrize(
    ("protection", "said"), [("private", "Differentially private"), ("unprotected", "no guarantee")]
)
def test_synthetic_notes_are_said_to_be_so(team, protection, said):
    corpus = team.corpus(ward_notes(1))
    corpus.origin, corpus.protection = Corpus.Origin.SYNTHETIC, Protection(protection)
    corpus.save()
    sheet = sheet_of(team, copy_of(team, approved(team, corpus)))
    assert ("The notes are synthetic" in sheet, said in sheet, "surrogate" in sheet) == (True, True, False)


def test_a_package_holds_nothing_confidential(team):
    corpus = team.corpus(ward_notes(3), name="Oncology cohort")
    release = release_of(team, corpus, keep_meta=["ward"])
    package = download(team, copy_of(team, approved(team, release.corpus)))
    everything = b"".join(package.values()).decode()
    assert "Dates are shifted." in everything
    assert "profession" not in package["DATASHEET.txt"].decode(), "The scheme has no label for it."
    for secret in ("Oncology", release.key_fingerprint, "Vennick", "4471000", '"p0"', "shift_days", '"spans"'):
        assert secret not in everything
    assert [json.loads(line)["id"] for line in package["notes.jsonl"].splitlines()] == sorted(
        release.corpus.notes.values_list("external_id", flat=True)
    )


def test_whatever_else_leaves_under_an_approval_is_registered_too(team, release):
    request, client = approved(team, release.corpus, content="crosswalk"), client_for(team.manager)
    response = client.get(team.url("releases:crosswalk", release.id))
    assert request.disclosure.transfers.get().sha256 == response["X-Content-SHA256"]
    assert team.project.disclosures.live().get().approval == request
    assert "Only a release or synthetic" in client.post(team.url("disclosures:make-copy", request.disclosure.id)).text


def test_originals_that_a_program_fetches_are_registered(team):
    corpus = team.corpus(ward_notes(2))
    request = approved(team, corpus)
    assert api_for(team.manager).get(team.url("api:notes", corpus.id)).status_code == 200
    assert request.disclosure.transfers.get().sha256 == ""


@pytest.mark.usefixtures("no_time_between_requests")
def test_the_register_is_filtered_at_a_fixed_cost_and_saved_as_safe_csv(team, release):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert client.get(team.url("disclosures:register")).status_code == 200
        return len(made)

    copy, client = disclosed(team, release.corpus, recipient="=Lab", purpose="@gout"), client_for(team.officer)
    few = min(queries(), queries())
    other = approved(team, release.corpus, recipient="Clinic")
    asked(team, release.corpus, recipient="Still waiting")
    assert queries() == few
    waiting = [step.url for step in steps_for(team.access(team.manager)) if step.title == "Hand over the copy"]
    assert waiting == [other.disclosure.get_absolute_url()]

    def listed(**wanted):
        rows = client.get(team.url("disclosures:register"), wanted).context["rows"]
        return [entry.approval.recipient.name for entry, _ in rows]

    assert listed() == ["Clinic", "=Lab"]
    assert listed(stage="held") == listed(sha256=copy.sha256) == ["=Lab"]
    assert listed(recipient=other.recipient_id) == listed(stage="pending") == ["Clinic"]
    assert listed(content="model") == listed(until="2001-01-01") == listed(since="soon") == []
    saved = b"".join(client.get(team.url("disclosures:register-file"), {"stage": "held"})).decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(saved))
    assert (row["recipient"], row["purpose"], row["approved_by"]) == ("'=Lab", "'@gout", "Officer")
    assert (row["sent_sha256"], row["transfers"], row["stage"]) == (copy.sha256, "1", "Held")


def test_a_file_that_is_not_the_registered_one_never_leaves(team, release):
    copy = copy_of(team, approved(team, release.corpus))
    copy.path.write_bytes(copy.path.read_bytes() + b"\0")
    url, client = team.url("disclosures:download-copy", copy.id), client_for(team.manager)
    assert "not the one that was registered" in client.get(url).text
    copy.path.unlink()
    assert "missing from the server" in client.get(url).text
    assert not team.project.disclosures.live().exists()


def test_a_copy_that_fails_leaves_nothing_and_can_be_made_again(team, monkeypatch):
    request = approved(team, release_of(team, team.corpus(marked_notes(1))).corpus)
    with monkeypatch.context() as patch:
        patch.setattr(making, "write_package", lambda *_: 1 / 0)
        job = api_for(team.manager).post(team.url("api:copies", request.disclosure.id)).json()
    assert job["state"] == "failed"
    assert not Copy.objects.exists()
    assert copy_of(team, request).marked_notes == 1


def test_the_demo_leaves_one_disclosure_and_its_request_still_waits(team, release):
    assert team.officer
    waiting = oversight_steps.play(release)
    assert disclosure_steps.play(release) == disclosure_steps.play(release) == team.project.disclosures.live().get()
    assert Transfer.objects.count() == 1
    assert team.project.requests.get(state="waiting") == waiting
