"""Synthetic corpora: always marked, and let out only as their generator's protection allows."""

import io
import json
import math
import zipfile

import pytest

from apps.annotation.access import corpora_to_annotate
from apps.annotation.services.gold import freeze
from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Provenance
from apps.corpora.people import coverage
from apps.corpora.services import delete_corpus
from apps.exports.services import Content, Export, ExportRefused, send
from apps.formats.core.writing import WRITERS
from apps.releases.models import Release
from apps.releases.services import start_release
from apps.synthesis.core.terms.engine import TermWriter
from apps.synthesis.services import delete_generator
from apps.taggers.models import Tagger
from apps.taggers.services import start_evaluation, start_tagging
from tests.annotation.steps import draw, finish, take
from tests.factories import api_for, client_for, finished
from tests.oversight.approving import approved
from tests.synthesis.steps import LABELLED, clinic_notes, launch, trained, written


@pytest.fixture
def corpus(team):
    return team.corpus(clinic_notes())


def download(team, corpus, **body):
    return api_for(team.manager).post(team.url("api:export", corpus.id), body)


def test_every_format_carries_the_mark_even_when_asked_for_the_text_alone(team, corpus):
    synthetic = written(trained(corpus, **LABELLED), 3, name="For Leeds")
    for to in WRITERS:
        columns = (
            [{"field": "text"}] if to in ("csv", "tsv", "xlsx", "parquet") else [{"field": "id"}, {"field": "text"}]
        )
        response = download(team, synthetic, to=to, columns=columns)
        content = b"".join(response)
        assert 'filename="synthetic-for-leeds.' in response["Content-Disposition"]
        if zipfile.is_zipfile(io.BytesIO(content)):
            archive = zipfile.ZipFile(io.BytesIO(content))
            content = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
        assert b"synthetic" in content, to
        assert Entry.objects.first().details["content"] == "synthetic"
    renamed = [{"field": "text"}, {"field": "meta.synthetic", "name": "real"}]
    assert b"".join(download(team, synthetic, to="csv", columns=renamed)).splitlines()[0].endswith(b"text,synthetic")
    resource = json.loads(b"".join(download(team, synthetic, to="fhir")).splitlines()[0])
    assert resource["meta"]["security"][0]["code"] == "HTEST"


def test_pages_and_the_api_say_that_notes_are_synthetic(team, corpus):
    synthetic = written(trained(corpus, **LABELLED), 4, label="lung", name="For Leeds")
    officer, api = client_for(team.officer), api_for(team.officer)
    for url in (team.url("corpora:list"), synthetic.get_absolute_url(), synthetic.notes.first().get_absolute_url()):
        assert '>Synthetic</span> <span class="badge success">Private<' in officer.get(url).text
    described = api.get(team.url("api:corpus", synthetic.id)).json()
    assert (described["origin"], described["protection"]) == ("synthetic", "private")
    approved(team, synthetic)
    notes = api.get(team.url("api:notes", synthetic.id)).json()["results"]
    assert [(note["external_id"][:10], note["patient"], note["meta"]) for note in notes] == 4 * [
        ("synthetic-", None, {"ward": "lung", "synthetic": True})
    ]
    assert coverage(team.project) == (0, 60)


def test_output_without_privacy_counts_as_originals_and_is_never_called_private(team, corpus):
    generator = trained(corpus, math.inf)
    synthetic = written(generator, name="Baseline")
    assert 'filename="confidential-synthetic-baseline.jsonl"' in download(team, synthetic)["Content-Disposition"]
    assert Entry.objects.first().details["content"] == "originals"
    pages = [synthetic.get_absolute_url(), generator.get_absolute_url(), team.url("synthesis:statement", generator.id)]
    for url in [
        *pages,
        team.url("budget:ledger"),
        team.url("synthesis:list"),
        team.url("formats:export", synthetic.id),
    ]:
        page = client_for(team.manager).get(url).text
        assert ("Not private" in page, ">Private<" in page, "Differentially private" in page) == (True, False, False)


@pytest.mark.parametrize("epsilon", [8, math.inf])
def test_sealed_notes_can_be_read_on_the_site_and_leave_by_no_route(team, corpus, epsilon):
    sealed = written(trained(corpus, epsilon, sealed=True))
    note, browser, api = sealed.notes.first(), client_for(team.manager), api_for(team.manager)
    assert note.text in browser.get(note.get_absolute_url()).text
    answers = [
        download(team, sealed),
        api.get(team.url("api:export", sealed.id)),
        api.get(team.url("api:notes", sealed.id)),
        api.post(team.url("api:search-notes", sealed.id), {"query": "angina"}),
        api.get(team.url("api:note", sealed.id, note.uid)),
    ]
    assert [(answer.status_code, "sealed" in answer.text) for answer in answers] == [(400, True)] * 5
    assert (
        "cannot be exported" in browser.post(team.url("formats:export", sealed.id), {"to": "csv", "download": 1}).text
    )
    assert api.post(team.url("api:releases"), {"source": str(sealed.id)}).status_code == 400
    assert api.post(team.url("api:generators"), {"source": str(sealed.id), "engine": "terms", "epsilon": 1}).data[
        "source"
    ]
    assert sealed not in corpora_to_annotate(team.access(team.manager))
    assert not Entry.objects.filter(action="export.send").exists()


def test_nothing_made_from_a_sealed_run_leaves_either(team, corpus):
    generator = trained(corpus, sealed=True)
    sealed = written(generator)
    # The services would make these if a page ever offered a sealed corpus to them.
    job = finished(start_tagging(actor=team.manager, corpus=sealed, tagger=None))
    layer = sealed.layers.get()
    finished(start_evaluation(actor=team.manager, gold=layer, tagger=None))
    finished(start_release(actor=team.manager, source=sealed))
    provenance = Provenance.record(job, "training", 1, inputs=[layer], settings={})
    tagger = Tagger.objects.create(project=team.project, provenance=provenance, created_by=team.manager)
    release = Release.objects.get()
    for subject in (generator, layer, tagger, team.project.evaluations.get(), release, release.corpus):
        with pytest.raises(ExportRefused, match="sealed"):
            send(Export(team.access(team.manager), Content.FIGURES, subject), name="", suffix="", write=pytest.fail)
    assert download(team, corpus).status_code == 200


def test_synthetic_notes_can_be_annotated_and_say_what_they_are(team, corpus):
    synthetic = written(trained(corpus), 1)
    assert synthetic in corpora_to_annotate(team.access(team.manager))
    batch = draw(team, synthetic, name="First")
    finish(team.annotator, take(team, team.annotator), [(0, 4, "PATIENT")])
    assert batch.name == "First (synthetic notes)"
    gold = freeze(actor=team.manager, corpus=synthetic, purpose=batch.purpose).layer
    assert any("synthetic" in bias for bias in gold.biases)
    [line] = b"".join(download(team, synthetic, layer=str(gold.id))).splitlines()
    assert json.loads(line)["spans"] == [{"start": 0, "end": 4, "label": "PATIENT"}]


def test_the_hips_pass_replaces_identifiers_and_keeps_the_marks(team, corpus, monkeypatch):
    text = "Seen by Dr. Vennick. Call 617-555-0142."
    monkeypatch.setattr(TermWriter, "write", lambda self, labels, *_: (text for _ in labels))
    generator = trained(corpus, **LABELLED)
    assert written(generator, 1).notes.get().text == text
    note = written(generator, 1, hips=True, label="heart").notes.get()
    assert (note.text[:12], "Vennick" in note.text, "555-0142" in note.text) == ("Seen by Dr. ", False, False)
    assert note.meta == {"ward": "heart", "synthetic": True}


def test_what_a_generator_needs_and_what_needs_it_go_in_order(team, corpus):
    generator = trained(corpus)
    synthetic = written(generator)
    with pytest.raises(ClinSynthError, match="not from synthetic notes"):
        launch(synthetic)
    with pytest.raises(ClinSynthError, match="generators"):
        delete_corpus(actor=team.manager, corpus=corpus)
    with pytest.raises(ClinSynthError, match="corpora first"):
        delete_generator(actor=team.manager, generator=generator)
    finished(delete_corpus(actor=team.manager, corpus=synthetic))
    delete_generator(actor=team.manager, generator=generator)
    finished(delete_corpus(actor=team.manager, corpus=corpus))
    assert not generator.folder.exists()
    assert team.project.patients.count() == team.project.charges.get().patients().count() == 60
    page = client_for(team.officer).get(team.url("synthesis:run", generator.charge_id), follow=True)
    assert "has been deleted" in page.text
