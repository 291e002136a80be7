import os
from datetime import timedelta
from urllib.parse import quote

import pytest
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Note
from apps.formats import uploads
from apps.formats.models import Upload, uploads_folder
from apps.formats.receiving import safe_path
from apps.projects.models import Role
from tests.factories import api_for, client_for
from tests.formats.files import attempt, file, imported, previewed, send, uploaded_files, zipped

SCRIPTED = {"Accept": "application/json"}


@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "\0", "\n", " ", "a", "é", "\ud800", "~", "%2F"])).map("".join))
def test_no_name_leads_out_of_the_uploads_folder(name):
    try:
        path = safe_path(name)
    except ClinSynthError:
        assert len(name) > 30
    else:
        assert not path.is_absolute()
        assert path.parts
        assert all(part.isprintable() and part not in (".", "..") for part in path.parts)


def test_a_files_name_is_only_text(team):
    client, name = client_for(team.manager), "../../<img src=x> $(id) 'ñ'.txt"
    links = client.post(team.url("formats:upload"), {"file": file(quote(name, safe=""), "Well.")}, headers=SCRIPTED)
    assert uploaded_files() == ["<img src=x> $(id) 'ñ'.txt"]
    page = client.get(links.json()["preview"]).text
    assert "&lt;img src=x&gt;" in page
    assert "<img src=x>" not in page
    assert all(path.stat().st_mode & 0o077 == 0 for path in [uploads_folder(), *uploads_folder().rglob("*")])


def test_a_folder_arrives_in_parts_and_cannot_be_imported_before_the_last(team):
    client = client_for(team.manager)
    first = {"file": [file("ward%2Fp1%2Fa.txt", "One."), file("ward%2Fp1%2Fb.txt", "Two.")], "more": "1"}
    links = client.post(team.url("formats:upload"), first, headers=SCRIPTED).json()
    assert "Not all of this upload" in client.post(links["preview"], {"import": ""}).text
    client.post(links["add"], {"file": file("ward%2Fp2%2Fc.txt", "Three.")}, headers=SCRIPTED)
    assert client.post(links["add"], {"file": file("late.txt", "Four.")}, headers=SCRIPTED).status_code == 400
    client.post(links["preview"], {"import": "", "patient_from": "folder"})
    assert list(Note.objects.values_list("corpus__name", "external_id", "patient_ref").order_by("pk")) == [
        ("ward", "a", "p1"),
        ("ward", "b", "p1"),
        ("ward", "c", "p2"),
    ]


def test_an_upload_past_the_limit_is_refused_and_leaves_nothing(team, monkeypatch):
    monkeypatch.setenv("CLINSYNTH_MAX_UPLOAD_MB", "0.01")
    client = client_for(team.manager)
    links = client.post(team.url("formats:upload"), {"file": file("a", "x" * 6000), "more": ""}, headers=SCRIPTED)
    for response in (
        client.post(links.json()["add"], {"file": file("b", "x" * 6000)}, headers=SCRIPTED),
        client.post(team.url("formats:upload"), {"file": file("a.txt", "x" * 11000)}),
        send(team, "api:imports", [file("a.txt", "x" * 6000), file("b.txt", "x" * 6000)]),
    ):
        assert (response.status_code, "CLINSYNTH_MAX_UPLOAD_MB" in response.text) == (413, True)
    assert (uploaded_files(), Upload.objects.count()) == ([], 0)


class Unreadable:
    def read(self, *_):
        raise AssertionError("the body was read")

    readline = read


@pytest.mark.parametrize(("who", "length", "status"), [("manager", 6 * 1024**3, 413), ("annotator", 5000, 403)])
def test_an_upload_is_refused_by_its_size_or_its_sender_before_a_byte_is_read(team, who, length, status):
    request = {
        "wsgi.input": Unreadable(),
        "CONTENT_LENGTH": str(length),
        "content_type": MULTIPART_CONTENT,
        "data": "x",
    }
    browser = client_for(getattr(team, who))
    browser.handler.enforce_csrf_checks, browser.cookies["csrftoken"] = True, "a" * 32
    assert browser.generic("POST", team.url("formats:upload"), **request).status_code == status
    assert api_for(getattr(team, who)).generic("POST", team.url("api:imports"), **request).status_code == status


def test_an_upload_needs_the_csrf_token(team):
    client = Client(enforce_csrf_checks=True)
    client.cookies = client_for(team.manager).cookies
    token = client.get(team.url("formats:upload")).context["csrf_token"]
    for route in ("formats:upload", "api:imports"):
        assert client.post(team.url(route), {"file": file("a.txt", "Well.")}).status_code == 403
    assert uploaded_files() == []
    for route, status in (("formats:upload", 302), ("api:imports", 202)):
        form = {"file": file("a.txt", "Well."), "csrfmiddlewaretoken": str(token)}
        assert client.post(team.url(route), form).status_code == status


def test_an_upload_that_breaks_off_is_not_taken_for_a_shorter_file(team):
    body = encode_multipart(BOUNDARY, {"file": [file("a.txt", "Whole."), file("b.txt", "A long note. " * 50)]})
    response = api_for(team.manager).generic("POST", team.url("api:imports"), body[:-200], MULTIPART_CONTENT)
    assert (response.status_code, "broke off" in response.text, uploaded_files()) == (400, True, [])


def test_too_many_files_for_one_request_are_told_to_come_as_a_zip(team, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 2
    for client, route in ((client_for(team.manager), "formats:upload"), (api_for(team.manager), "api:imports")):
        body = encode_multipart(BOUNDARY, {"file": [file(f"{n}.txt", "Well.") for n in range(3)]})
        response = client.generic("POST", team.url(route), body, MULTIPART_CONTENT)
        assert (response.status_code, "Send a zip" in response.text, uploaded_files()) == (413, True, [])


@pytest.mark.parametrize(
    ("chosen", "reason"),
    [
        ({"text_colum": "a"}, "no setting 'text_colum'"),
        ({"columns": "text"}, "must be JSON"),
        ({"columns": {"body": "a"}}, "The roles are: text"),
        ({"format": "pdf"}, "The setting format"),
        ({"holds": "pets"}, "notes, patients, staff"),
        ({"corpus": "8d0b1f0e-7f0c-4f39-9a55-6f4f3b1c2d3e"}, "not one of this project's imported corpora"),
    ],
)
def test_a_bad_setting_is_refused_with_its_name_and_the_files_are_removed(team, chosen, reason):
    response = send(team, "api:imports", file("a.txt", "Well."), **chosen)
    assert (response.status_code, uploaded_files(), Upload.objects.count()) == (400, [], 0)
    assert reason in response.json()["detail"]


def test_an_empty_file_and_a_zip_that_leaves_its_folder_fail_with_the_cause(team):
    assert attempt(team, file("a.csv", ""))["error"].startswith("a.csv: ")
    assert attempt(team, zipped("z.zip", {"../a.txt": "Well."}))["error"].startswith("z.zip")
    assert "No file came" in send(team, "api:imports", []).text


def test_a_colleague_cannot_reach_an_upload(team):
    upload = previewed(team, file("a.txt", "Well."))["id"]
    colleague = api_for(team.add("colleague", Role.MANAGER))
    assert colleague.get(team.url("api:upload", upload)).status_code == 404
    assert colleague.get(team.url("api:uploads")).json()["count"] == 0


def test_discarded_abandoned_and_orphaned_files_are_removed_and_others_stay(team):
    discarded, abandoned, _ = (previewed(team, file(f"{name}.txt", "Well."))["id"] for name in ("a", "b", "fresh"))
    client_for(team.manager).post(team.url("formats:discard", discarded))
    long_ago = timezone.now() - uploads.LIFETIME - timedelta(minutes=1)
    Upload.objects.filter(id=abandoned).update(used_at=long_ago)
    for name in ("orphan", "arriving"):
        (uploads_folder() / name).mkdir()
        (uploads_folder() / name / f"{name}.txt").touch()
    os.utime(uploads_folder() / "orphan", (long_ago.timestamp(),) * 2)
    uploads.remove_abandoned()
    assert (uploaded_files(), Upload.objects.get().name) == (["arriving.txt", "fresh.txt"], "fresh.txt")


def test_a_windows_file_arrives_unchanged(team):
    imported(team, file("a.txt", "José saw Lee\r\n".encode("cp1252")))
    assert Note.objects.get().text == "José saw Lee\r\n"
