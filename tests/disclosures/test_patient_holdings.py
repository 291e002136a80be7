import math
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.audit.models import Entry
from apps.corpora.services import delete_corpus
from apps.disclosures.register.copies import send_copy, start_copy
from apps.lab.models import Experiment
from apps.lab.plans import Contender, Plan
from apps.lab.services import start_experiment
from apps.lab.tables import send_table
from apps.releases.core.cohort import Cohort
from apps.taggers.services import delete_tagger
from tests.disclosures.patients import erased, opt_out, person
from tests.disclosures.test_opt_out import tagger_on
from tests.factories import api_for, client_for, finished, note, ward_notes
from tests.oversight.approving import approved
from tests.releases.making import lines_of, list_patient, notes_of, release_of, surrogates_of
from tests.synthesis.steps import trained, written


def test_holdings_follow_lineage_and_the_patients_page_tells_of_nobody_else(team):
    corpus, api = team.corpus(ward_notes(12), "Weller and others"), api_for(team.manager)
    list_patient(team, "p0", names=["Orla <b>Vennick"], record_numbers=["4471000"])
    tagger, release = tagger_on(team, corpus.layers.get()), release_of(team, corpus)
    without = release_of(team, team.corpus(ward_notes(2, 20), "Later"), cohort=Cohort(patients=("p20",)))
    generator = trained(release.corpus, math.inf)
    synthetic = written(generator, 2)
    assert api.get(team.url("api:download-tagger", tagger.id)).status_code == 200
    approved(team, without.corpus, recipient="Elsewhere")
    disclosure = approved(team, release.corpus, recipient="Gout & Co", purpose="A study of <i>gout.").disclosure
    finished(start_copy(team.access(team.manager), disclosure, "jsonl"))
    send_copy(team.access(team.manager), disclosure.copies.get()).file_to_stream.close()

    officer = client_for(team.officer)
    url = officer.post(team.url("disclosures:patients"), {"identifier": " 04471000"}).url
    uid = corpus.notes.get(external_id="n0").patient.uid
    found = api.get(team.url("api:patient-holdings", uid)).json()
    assert url == team.url("disclosures:patient", uid)
    assert [one["id"] for one in found["held"]] == [
        str(one.id) for one in (corpus, release, tagger, generator, synthetic)
    ]
    assert [(one["recipient"], one["content"], len(one["sent_at"])) for one in found["deliveries"]] == [
        ("Gout & Co", "release", 1),
        (None, "model", 1),
    ]
    assert "4471000" not in str(list(Entry.objects.values()))

    page = b"".join(officer.get(team.url("disclosures:patient-statement", uid))).decode()
    assert all(words in page for words in ("Orla &lt;b&gt;Vennick", "Gout &amp; Co", "&lt;i&gt;gout", "made-up notes"))
    released = notes_of(release)["n0"]
    secrets = [released.external_id, released.patient_ref, *surrogates_of(release, "n0").values()]
    assert [one for one in (*secrets, "Weller", "Elsewhere", "Manager", "href", "src=") if one in page] == []

    erasure = erased(team, "p0")
    page = b"".join(officer.get(team.url("disclosures:erasure-statement", erasure.id))).decode()
    assert ("were erased" in page, "Gout &amp; Co" in page, "Vennick" in page) == (True, True, False)
    after = api.get(team.url("api:erasure", erasure.id)).json()
    assert [one["id"] for one in after["retrain"]] == [str(tagger.id), str(generator.id)]
    assert (after["released_ids"], after["deliveries"]) == ([released.external_id], found["deliveries"])


def test_the_patients_page_does_not_say_nobody_when_what_was_sent_has_been_deleted(team):
    corpus, officer = team.corpus(ward_notes(2)), client_for(team.officer)
    tagger, uid = tagger_on(team, corpus.layers.get()), corpus.notes.first().patient.uid
    request = approved(team, tagger, content="model", recipient="Gout Lab")
    assert api_for(team.manager).get(team.url("api:download-tagger", tagger.id)).status_code == 200
    delete_tagger(actor=team.manager, tagger=tagger)

    page = b"".join(officer.get(team.url("disclosures:patient-statement", uid))).decode()
    assert ("Nobody." in page, "can no longer tell" in page, "Gout Lab" in page) == (False, True, False)
    assert "Gout Lab" in officer.get(team.url("disclosures:patient", uid)).text
    assert api_for(team.officer).get(team.url("api:patient-holdings", uid)).json()["untold"] == [str(request.id)]


def statement_for(team, name):
    url = team.url("disclosures:patient-statement", person(team, name).patient.uid)
    return b"".join(client_for(team.manager).get(url)).decode()


def test_the_patients_page_does_not_say_nobody_when_the_patient_table_has_left(team):
    team.corpus(ward_notes(2))
    list_patient(team, "p0", names=["Orla Vennick"])
    request, api = approved(team, team.project, content="crosswalk", recipient="Gout Lab"), api_for(team.manager)
    assert "Nobody." in statement_for(team, "p0")
    assert "Orla Vennick" in api.get(team.url("api:patients")).text
    assert "Nobody." not in statement_for(team, "p0")
    erasure = erased(team, "p0")
    assert api.get(team.url("api:erasure", erasure.id)).json()["untold"] == [str(request.id)]
    page = client_for(team.officer).get(erasure.get_absolute_url()).text
    assert ("Gout Lab" in page, "None of this has been downloaded" in page) == (True, False)


@pytest.mark.parametrize("approval", [True, False])
def test_the_patients_page_does_not_say_nobody_when_tables_that_quote_notes_have_left(team, approval):
    layer = team.corpus(ward_notes(3)).layers.get()
    finished(start_experiment(actor=team.manager, plan=Plan(layer, [Contender.of(tagger=tagger_on(team, layer))])))
    experiment = Experiment.objects.get()
    if approval:
        approved(team, experiment, content="originals")
    send_table(team.access(team.manager), experiment, "summary").file_to_stream.close()
    assert "Nobody." in statement_for(team, "p0")
    send_table(team.access(team.manager), experiment, "errors").file_to_stream.close()
    assert "Nobody." not in statement_for(team, "p0")


def test_the_patients_page_does_not_say_nobody_when_staff_downloaded_a_corpus_that_has_been_deleted(team):
    team.corpus(ward_notes(1))
    gone, others = team.corpus([note("later", "Well.", "p0")], "Gone"), team.corpus(ward_notes(1, 5), "Others")
    api, uid = api_for(team.manager), person(team, "p0").patient.uid
    for corpus in (gone, others):
        assert api.get(team.url("api:export", corpus.id)).status_code == 200
    finished(delete_corpus(actor=team.manager, corpus=gone))
    assert "Nobody." not in statement_for(team, "p0")
    assert api.get(team.url("api:patient-holdings", uid)).json()["untold_downloads"] == 1
    assert "1 download" in client_for(team.manager).get(team.url("disclosures:patient", uid)).text


def test_holdings_keep_a_download_that_left_out_only_one_of_the_patients_notes(team):
    named = "[Ana Ruiz](PATIENT) is well."
    corpus = team.corpus([note("a1", named, "a"), note("misfiled", named, "b"), note("b1", "Better.", "b")])
    opt_out(team, "a")
    sent = api_for(team.manager).get(team.url("api:export", corpus.id) + "?without_opted_out=true")
    assert [line["id"] for line in lines_of(sent)] == ["b1"]
    assert ["Nobody." in statement_for(team, name) for name in "ab"] == [True, False]


@pytest.mark.usefixtures("no_time_between_requests")
def test_holdings_take_no_more_queries_for_more_releases(team):
    corpus, client = team.corpus(ward_notes(2)), client_for(team.manager)
    url, counts = team.url("disclosures:patient", corpus.notes.first().patient.uid), []
    client.get(url)
    for releases in (1, 3):
        for _ in range(releases):
            release_of(team, corpus)
        with CaptureQueriesContext(connection) as queries:
            client.get(url)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_holdings_are_not_guessed_from_an_id_that_two_patients_could_have(team):
    team.corpus([replace(one, patient=name) for one, name in zip(ward_notes(2), ("007", "07"), strict=True)])
    client, url = client_for(team.manager), team.url("disclosures:patients")
    assert [one.ids for one in client.post(url, {"identifier": "07"}).context["found"]] == [["07"], ["007"]]
    assert "No patient here goes by that" in client.post(url, {"identifier": "8"}).text
