from apps.audit.models import Entry as AuditEntry
from apps.corpora.models import Layer, Note
from apps.formats import surveys
from apps.formats.models import Upload
from apps.jobs.models import Job
from tests.factories import api_for, client_for, note, ward_notes
from tests.formats.files import all_that_is_stored, file, imported, jsonl, previewed, uploaded_files

TABLE = "NOTE_ID;PAT_ID;Ward;NOTE_TEXT;Letter\n007;p1;north;José is well.;Dear colleague\n"


def as_the_page_would_post(page, **changes):
    form = page.context["form"]
    data = {field.name: field.value() for field in form if field.value() not in (None, False)}
    data |= {
        name: "" for name, field in form.fields.items() if name not in data and field.widget.input_type != "checkbox"
    }
    return {**data, "label": [label.name for label, _ in form.label_rows], **changes}


def test_a_preview_shows_what_was_found_stores_nothing_and_is_audited(team):
    before = all_that_is_stored()
    preview = previewed(team, file("export.csv", TABLE.encode("cp1252")))
    assert [preview[name] for name in ("format", "encoding", "delimiter", "count")] == ["csv", "Windows-1252", ";", 1]
    assert [preview["columns"][role] for role in ("text", "id", "patient")] == ["NOTE_TEXT", "NOTE_ID", "PAT_ID"]
    assert (preview["notes"][0]["id"], preview["notes"][0]["text"]) == ("007", "José is well.")
    assert preview["meta_columns"] == ["Ward", "Letter"]
    assert all_that_is_stored() == before
    assert str(AuditEntry.objects.get(action="upload.preview").target) == preview["id"]


def test_the_preview_follows_the_settings_and_the_import_follows_the_preview(team):
    upload, api = previewed(team, file("export.csv", TABLE))["id"], api_for(team.manager)
    api.patch(team.url("api:upload", upload), {"columns": {"text": "Letter", "patient": ""}})
    [shown] = api.patch(team.url("api:upload", upload), {"meta_columns": ["Ward"]}).json()["notes"]
    assert (shown["text"], shown["patient"], shown["meta"]) == ("Dear colleague", None, {"Ward": "north"})
    assert api.post(team.url("api:import-upload", upload), {"name": "Letters"}).json()["state"] == "succeeded"
    assert list(Note.objects.values_list("corpus__name", "text", "patient_ref", "meta")) == [
        ("Letters", "Dear colleague", None, {"Ward": "north"})
    ]
    assert api.post(team.url("api:import-upload", upload)).status_code == 404


def test_a_failed_guess_and_a_failed_job_are_put_right_without_another_upload(team):
    client = client_for(team.manager)
    url = client.post(team.url("formats:upload"), {"file": file("t.csv", "id,a,b\n1,Is well.,Is ill.\n")}).url
    page = client.get(url)
    assert "t.csv: cannot tell which column has the text (setting: text column)" in page.text
    client.post(url, as_the_page_would_post(page, **{"import": ""}))
    failed = Job.objects.get()
    assert (failed.state, failed.link, uploaded_files()) == ("failed", url, ["t.csv"])
    client.post(url, as_the_page_would_post(client.get(url), **{"column-text": "=b", "import": ""}))
    assert (Note.objects.get().text, uploaded_files()) == ("Is ill.", [])


def test_a_fault_far_past_the_first_notes_is_named_with_its_line(team):
    content = jsonl(ward_notes(80)).read() + b'{"text": "Lee", "spans": [{"start": 0, "end": 9, "label": "NAME"}]}\n'
    preview = previewed(team, file("n.jsonl", content))
    assert preview["error"].startswith("n.jsonl, line 81: ")
    assert len(preview["notes"]) == 5


def test_a_large_upload_is_read_to_its_end_by_a_job_which_finds_the_last_label(team, monkeypatch):
    monkeypatch.setattr(surveys, "SECONDS_IN_A_REQUEST", -1)
    first = previewed(team, jsonl([*ward_notes(80), note("last", "[B4](BED) [3 May](FECHAS)")]))
    assert not first["is_complete"]
    assert "BED" not in [label["name"] for label in first["labels"]]
    api = api_for(team.manager)
    second = api.patch(team.url("api:upload", first["id"]), {"label_map": {"MRN": None, "DOCTOR": "NAME"}}).json()
    assert (second["is_complete"], second["count"], Job.objects.count()) == (True, 81, 1)
    assert {label["name"]: (label["to"], label["how"]) for label in second["labels"]} == {
        "PATIENT": ("PATIENT", "same_name"),
        "DATE": ("DATE", "same_name"),
        "FECHAS": ("DATE", "same_kind"),
        "DOCTOR": ("NAME", "chosen"),
        "BED": ("BED", "added"),
        "MRN": (None, "dropped"),
    }
    assert [span["label"] for span in second["notes"][0]["spans"]] == ["PATIENT", "DATE", "NAME"]


def test_the_page_maps_labels_and_posting_it_unchanged_chooses_nothing(team):
    client = client_for(team.manager)
    marked = "[3 May](FECHAS) [B4](none) [gout](PROBLEM) [Lee](NOMBRE_PERSONAL_SANITARIO)"
    url = client.post(team.url("formats:upload"), {"file": jsonl([note("a", marked, items="x")])}).url
    untouched = Upload.objects.get().choices
    page = client.post(url, as_the_page_would_post(client.get(url)))
    assert (Upload.objects.get().choices, page.text.count(">Suggested<")) == (untouched, 2)
    fields = {label.name: field.name for label, field in page.context["form"].label_rows}
    changes = {fields["PROBLEM"]: "none", fields["FECHAS"]: "add", "kept": [], "import": ""}
    client.post(url, as_the_page_would_post(page, **changes))
    assert Layer.objects.get().label_counts == {"FECHAS": 1, "none": 1, "DOCTOR": 1}
    assert (team.project.labels.get(name="FECHAS").kind, Note.objects.get().meta) == ("date", {})


def test_the_preview_names_the_corpus_that_has_the_notes_and_any_conflict(team):
    corpus = imported(team, jsonl(ward_notes(5)))["result"]["corpus"]
    preview = previewed(team, jsonl(ward_notes(5)))
    assert (preview["corpus"], preview["error"]) == (corpus, None)
    page = client_for(team.manager).get(team.url("formats:preview", preview["id"]))
    assert "already has all of these notes" in page.text
    changed = [*ward_notes(4), note("n4", "Another text.")]
    assert "different text for 1 note id: “n4”" in previewed(team, jsonl(changed))["error"]
