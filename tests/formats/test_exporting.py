import base64
import csv
import io
import json

import pytest

from apps.audit.models import Entry as AuditEntry
from apps.corpora import access
from apps.corpora.models import Corpus, Layer
from apps.corpora.reading import read_corpus
from apps.exports import services as exports
from apps.formats.core.writing import WRITERS
from apps.releases.services import start_release
from tests.factories import api_for, client_for, finished, note, ward_notes
from tests.formats.files import file, imported, jsonl

TABLE = "Ward|NOTE_TEXT|PAT_ID|NOTE_ID\n" + "".join(
    f"Zebedee|Visit {n} on 03/1{n}/2021, is well.|pat{n % 3}|00{n}\n" for n in range(9)
)


def export(team, corpus, **body):
    return api_for(team.manager).post(team.url("api:export", corpus), body)


def content(response):
    assert response.status_code == 200, response.content
    return b"".join(response)


def rows(response, delimiter=","):
    return list(csv.reader(io.StringIO(content(response).decode("utf-8-sig"), newline=""), delimiter=delimiter))


@pytest.mark.parametrize("to", [name for name, writer in WRITERS.items() if "spans" not in writer.cannot_hold])
def test_export_import_export_gives_the_same_text_spans_and_labels(team, to):
    given = [note("a", "Pt [Ana\r\nRuiz](PATIENT) left", "p1"), note("b", " =🙂 Dr.  [Lee](DOCTOR)\n", "p2", ward="n")]
    first = content(export(team, team.corpus(given).id, to=to))
    result = imported(team, file(f"notes{WRITERS[to].suffix}", first), corpus="new")["result"]
    again = read_corpus(Corpus.objects.get(id=result["corpus"]), Layer.objects.get(id=result["layer"]))
    assert [(one.text, one.spans) for one in again] == [(one.text, one.spans) for one in given]


def test_a_table_goes_back_as_it_came_by_api_and_by_page(team):
    corpus = imported(team, file("export.txt", TABLE))["result"]["corpus"]
    expected = [line.split("|") for line in TABLE.splitlines()]
    assert rows(api_for(team.manager).get(team.url("api:export", corpus)), "|") == expected
    client = client_for(team.manager)
    page = client.get(team.url("formats:export", corpus))
    assert "CSV (as it came in)" in page.text
    form = {name: value or "" for name, value in page.context["form"].data.items()}
    assert rows(client.post(team.url("formats:export", corpus), {**form, "download": ""}), "|") == expected
    assert [entry.details["content"] for entry in AuditEntry.objects.filter(action="export.send")] == ["originals"] * 2


def test_columns_named_like_the_notes_own_fields_come_back_under_their_names(team):
    source = "id,text,Letter,patient\n1,short,Dear colleague,x\n"
    columns = {"text": "Letter", "id": "", "patient": ""}
    header, row = rows(export(team, imported(team, file("t.csv", source), columns=columns)["result"]["corpus"]))
    assert (header, row[1:]) == (
        ["note_id", *source.split()[0].split(",")],
        ["1", "short", "Dear colleague", "x"],
    )


def test_only_the_columns_asked_for_are_written_under_their_names(team):
    corpus = team.corpus([note("a", "[Lee](DOCTOR)", "p1", ward="north", bed="4")]).id
    columns = [{"field": "meta.ward", "name": "Unit"}, {"field": "text", "name": "Body"}]
    assert rows(export(team, corpus, to="csv", layer=None, columns=columns)) == [["Unit", "Body"], ["north", "Lee"]]
    line = json.loads(content(export(team, corpus, to="jsonl", layer=None, columns=[*columns, {"field": "id"}])))
    assert {name: value for name, value in line.items() if value} == {
        "id": "a",
        "text": "Lee",
        "meta": {"ward": "north"},
    }


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ([{"field": "id"}], "text cannot be left out"),
        ([{"field": "text"}, {"field": "meta.bed"}], "no field meta.bed"),
        ([{"field": "text"}, {"field": "id", "name": "text"}], "Two columns are named text"),
    ],
)
def test_impossible_columns_are_refused(team, columns, reason):
    assert reason in export(team, team.corpus(ward_notes(1)).id, to="csv", columns=columns).json()["detail"]


def test_a_release_has_its_sources_shape_and_nothing_else_of_it(team):
    source = Corpus.objects.get(id=imported(team, file("export.txt", TABLE))["result"]["corpus"])
    released = finished(start_release(actor=team.manager, source=source)).result["corpus"]
    header, *body = rows(export(team, released), "|")
    assert header == ["NOTE_TEXT", "PAT_ID", "NOTE_ID"]
    assert [row[2] for row in body] == sorted(row[2] for row in body)
    assert (len(body), len({row[1] for row in body})) == (9, 3)
    assert not {cell for row in body for cell in row} & {c for line in TABLE.splitlines() for c in line.split("|")}
    assert AuditEntry.objects.get(action="export.send").details["content"] == "release"
    layer = Layer.objects.create(corpus_id=released, name="Found", origin="tagger", created_by=team.manager)
    assert "leaves with no spans" in export(team, released, layer=layer.id).text


def test_a_blind_manager_gets_the_notes_but_no_layer(team, monkeypatch):
    corpus = team.corpus(ward_notes(3))
    layer = corpus.layers.get().id
    monkeypatch.setattr(access, "_BLINDERS", [lambda _: corpus.notes.filter(external_id="n1").values("pk")])
    assert b"PATIENT" not in content(export(team, corpus.id))
    assert "yet to annotate" in export(team, corpus.id, layer=layer).text
    form = {"to": "jsonl", "layer": layer, "download": ""}
    page = client_for(team.manager).post(team.url("formats:export", corpus.id), form)
    assert (page.streaming, "12 spans" in page.text) == (False, False)


def test_another_corpuss_layer_and_a_guards_refusal_stop_the_export(team, monkeypatch):
    corpus, other = team.corpus(ward_notes(1)), team.corpus(ward_notes(1))
    assert "another corpus" in export(team, corpus.id, layer=other.layers.get().id).text

    def refuse(export):
        raise exports.ExportRefused("Not signed.")

    monkeypatch.setattr(exports, "GUARDS", [refuse])
    assert export(team, corpus.id).json() == {"detail": "Not signed."}


def test_what_a_format_drops_is_said_before_any_download(team):
    spans = [{"start": 0, "end": 8, "label": "PATIENT"}, {"start": 4, "end": 8, "label": "NAME"}]
    line = json.dumps({"id": "a", "patient": "p", "text": "Ana Ruiz", "spans": spans, "meta": {"ward": "n"}})
    corpus = imported(team, file("n.jsonl", line))["result"]["corpus"]

    def drops(to):
        return " ".join(api_for(team.manager).post(team.url("api:export-preview", corpus), {"to": to}).json()["drops"])

    assert drops("jsonl") == drops("csv") == ""
    assert all(words in drops("text") for words in ("patient ids", "the layer's 2 spans", "drops ward"))
    assert "overlap" in drops("conll")
    assert not AuditEntry.objects.filter(action="export.send").exists()


def test_the_address_can_preselect_a_layer(team):
    corpus = imported(team, jsonl([note("a", "[Lee](DOCTOR)")]))["result"]["corpus"]
    second = imported(team, jsonl([note("a", "[Lee](PATIENT)")]))["result"]["layer"]
    page = client_for(team.manager).get(team.url("formats:export", corpus), {"layer": second})
    assert f'value="{second}" selected' in page.text


def test_a_release_of_fhir_goes_back_as_fhir_with_nothing_of_the_old_wrapper(team):
    resource = {
        "resourceType": "DocumentReference",
        "id": "Zebedee-1",
        "status": "current",
        "date": "2021-03-14T10:00:00Z",
        "subject": {"reference": "Patient/Zebedee-2", "display": "Zebedee"},
        "context": {"encounter": [{"reference": "Encounter/Zebedee-3"}]},
        "content": [{"attachment": {"contentType": "text/plain", "data": base64.b64encode(b"Is well.").decode()}}],
    }
    source = Corpus.objects.get(id=imported(team, file("d.ndjson", json.dumps(resource)))["result"]["corpus"])
    sent = content(export(team, finished(start_release(actor=team.manager, source=source)).result["corpus"]))
    assert json.loads(sent)["content"][0]["attachment"]["data"] == resource["content"][0]["attachment"]["data"]
    assert b"Zebedee" not in sent
    assert b"2021-03" not in sent
