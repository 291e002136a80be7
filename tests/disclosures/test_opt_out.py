import math
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from apps.annotation.services.gold import freeze
from apps.base.core.errors import ClinSynthError
from apps.corpora import consent
from apps.corpora.consent import withheld
from apps.corpora.core.people import loosely
from apps.corpora.models import Note
from apps.disclosures.register import making
from apps.disclosures.register.copies import send_copy, start_copy
from apps.disclosures.rights.guards import obstacle
from apps.formats.importing.people import remove_table
from apps.lab.models import Experiment
from apps.lab.plans import Contender, Plan
from apps.lab.services import start_experiment
from apps.readers.admission import NotAdmitted, check_admitted
from apps.releases.making import parts
from apps.releases.services.opt_outs import remove_opt_out
from apps.releases.services.starting import start_version
from apps.taggers import tasks, training
from apps.taggers.models import Evaluation, Tagger
from apps.taggers.services import start_combining, start_evaluation, start_tagging, start_training
from tests.annotation import steps as annotation
from tests.disclosures.marked import imported, jsonl
from tests.disclosures.patients import erased, opt_out, person
from tests.factories import api_for, client_for, finished, note, ward_notes
from tests.oversight.approving import approved
from tests.readers import lineups
from tests.readers.studies import Person, leaky_study
from tests.releases.making import lines_of, list_patient, made, release_of
from tests.synthesis.steps import clinic_notes, trained, written

QUICK = {"iterations": 3, "folds": 0}


def tagger_on(team, layer):
    job = start_training(actor=team.manager, project=team.project, layers=[layer], engine="crf", settings=QUICK)
    return Tagger.objects.get(job=finished(job))


def left_out():
    return set(withheld(Note.objects.all()).values_list("external_id", flat=True))


def test_an_opt_out_is_left_out_of_all_later_work(team):
    corpus = team.corpus(ward_notes(6))
    layer, earlier = corpus.layers.get(), annotation.draw(team, corpus, size=3)
    annotation.finish_as_imported(team, team.annotator, earlier)
    annotated = earlier.items.first().note
    undrawn = corpus.notes.exclude(id__in=earlier.items.values("note")).first()
    opt_out(team, annotated.patient_ref, undrawn.patient_ref.upper())

    assert annotation.draw(team, corpus).items.count() == 2
    assert freeze(actor=team.manager, corpus=corpus, purpose="training").layer.note_count == 2
    tagger = tagger_on(team, layer)
    assert (tagger.note_count, tagger.training_notes().count()) == (4, 4)
    tagged = finished(start_tagging(actor=team.manager, corpus=corpus, tagger=tagger)).result["layer"]
    assert corpus.layers.get(id=tagged).note_count == 4
    finished(start_evaluation(actor=team.manager, gold=layer, tagger=tagger))
    assert Evaluation.objects.get().scores["patients"] == 4
    finished(start_experiment(actor=team.manager, plan=Plan(layer, [Contender.of(tagger=tagger)])))
    assert Experiment.objects.get().analyses.get().scores["patients"] == 4
    assert release_of(team, corpus).selection["excluded"] == {"opted_out": 2}


def test_an_opt_out_reaches_copies_later_imports_and_a_later_table_and_can_be_undone(team, tmp_path):
    first, second = ward_notes(2)
    team.corpus([first, second])
    team.corpus([note("copy", first.text)], "Copies")
    opt_out(team, "p0", "0099", "p5")
    assert left_out() == {"n0", "copy"}
    job = finished(imported(team, jsonl(tmp_path / "later.jsonl", [*ward_notes(2, 4), note("again", first.text)])))
    assert (job.result["notes_added"], job.result["notes_opted_out"]) == (1, 2)
    (tmp_path / "table.csv").write_text("patient,mrn\np1,99\n")
    finished(imported(team, tmp_path / "table.csv", "patients"))
    assert left_out() == {"n0", "copy", "n1"}
    remove_opt_out(actor=team.manager, opt_out=team.project.opt_outs.get(patient="p0"))
    assert left_out() == {"n1"}


def test_names_are_made_loose_as_stored_tombstones_expect():
    assert [loosely(name) for name in (" 007.0 ", "Ab-01", "7.50", "ß.0")] == ["7", "ab-01", "7.50", "ss.0"]


def test_an_opt_out_reaches_an_id_that_a_spreadsheet_saved_as_a_decimal(team):
    team.corpus([note(name, f"Note {name}.", name) for name in ("7.0", "8", "70", "7.5", "8.01")])
    opt_out(team, "7", "8.00")
    assert left_out() == {"7.0", "8"}


def test_taking_one_patient_off_the_opt_out_list_gives_back_nobody_else(team):
    team.corpus(ward_notes(3))
    list_patient(team, "p0", record_numbers=["99"])
    opt_out(team, "99", "p1", "a slip")
    remove_table(actor=team.manager, project=team.project, holds="patients")
    left = []
    for name in ("a slip", "p1", "99"):
        remove_opt_out(actor=team.manager, opt_out=team.project.opt_outs.get(patient=name))
        left.append(left_out())
    assert left == [{"n0", "n1"}, {"n0"}, set()]


def test_an_opt_out_by_record_number_keeps_later_notes_out_when_the_table_has_gone(team, tmp_path):
    named = "[Ana Ruiz](PATIENT) is well."
    team.corpus([note("a1", named, "a"), note("misfiled", named, "b"), note("b1", "Better.", "b")])
    list_patient(team, "a", record_numbers=["99"])
    opt_out(team, "99")
    remove_table(actor=team.manager, project=team.project, holds="patients")
    later = jsonl(tmp_path / "later.jsonl", [note("a2", "New.", "a"), note("b2", "Newer.", "b")])
    finished(imported(team, later))
    assert set(consent.willing(Note.objects.all()).values_list("external_id", flat=True)) == {"b1", "b2"}
    assert [person(team, name).has_opted_out for name in "ab"] == [True, False]
    remove_opt_out(actor=team.manager, opt_out=team.project.opt_outs.get())
    assert finished(imported(team, later)).result["notes_added"] == 1


def test_taking_a_patient_off_the_opt_out_list_says_that_imports_have_skipped_them(team, tmp_path):
    opt_out(team, "p0", "p9")
    client = client_for(team.manager)

    def remove(name):
        url = team.url("releases:remove-opt-out", team.project.opt_outs.get(patient=name).id)
        return client.post(url, follow=True).text

    assert "Import those files again" not in remove("p9")
    path = jsonl(tmp_path / "ward.jsonl", ward_notes(2))
    finished(imported(team, path))
    assert "Import those files again" in remove("p0")
    assert finished(imported(team, path)).result["notes_added"] == 1


def test_an_opt_out_that_comes_while_another_is_lifted_holds(team, monkeypatch):
    team.corpus(ward_notes(2))
    opt_out(team, "p0")
    lock = consent.moment

    def wait_for_the_lock(project):
        monkeypatch.setattr(consent, "moment", lock)
        opt_out(team, "p1")
        return lock(project)

    monkeypatch.setattr(consent, "moment", wait_for_the_lock)
    remove_opt_out(actor=team.manager, opt_out=team.project.opt_outs.get())
    assert left_out() == {"n1"}


def test_an_opt_out_that_cannot_yet_see_a_releases_notes_stops_it_all_the_same(team, monkeypatch):
    corpus, store = team.corpus(ward_notes(2)), parts.store_notes

    def store_beside_an_opt_out(*given, **named):
        stored = store(*given, **named)
        team.project.opt_outs.create(patient="p0", created_by=team.manager)
        corpus.notes.filter(external_id="n0").update(withheld_at=timezone.now())
        return stored

    monkeypatch.setattr(parts, "store_notes", store_beside_an_opt_out)
    assert "Make its next version" in obstacle(team.project, release_of(team, corpus))[0]


@pytest.mark.parametrize("step", ["read", "stored"])
def test_an_opt_out_that_comes_while_a_tagger_trains_stops_that_tagger(team, monkeypatch, step):
    corpus = team.corpus(ward_notes(3))
    owner, name = (training, "moment") if step == "read" else (tasks, "train_draft")
    carry_out = getattr(owner, name)

    def then_opt_out(*given, **named):
        result = carry_out(*given, **named)
        monkeypatch.setattr(owner, name, carry_out)
        opt_out(team, "p0")
        return result

    monkeypatch.setattr(owner, name, then_opt_out)
    tagger = tagger_on(team, corpus.layers.get())
    assert left_out() == {"n0"}
    assert "Train it again" in obstacle(team.project, tagger)[0]


def test_an_opt_out_that_comes_while_a_copy_is_made_leaves_no_copy(team, monkeypatch):
    request, write = approved(team, release_of(team, team.corpus(ward_notes(2))).corpus), making.write_package

    def write_beside_an_opt_out(*given):
        losses = write(*given)
        opt_out(team, "p0")
        return losses

    monkeypatch.setattr(making, "write_package", write_beside_an_opt_out)
    job = start_copy(team.access(team.manager), request.disclosure, "jsonl")
    job.refresh_from_db()
    assert "opted out" in job.error
    assert (request.disclosure.copies.exists(), list(job.folder.rglob("*.zip"))) == (False, [])


def test_an_approved_patient_table_leaves_without_those_who_opted_out(team):
    team.corpus(ward_notes(2))
    for name in ("p0", "p1"):
        list_patient(team, name, record_numbers=[f"mrn-{name}"])
    approved(team, team.project, content="crosswalk")
    opt_out(team, "mrn-p0")
    assert [row["id"] for row in api_for(team.manager).get(team.url("api:patients")).json()["results"]] == ["p1"]


def test_a_judging_study_that_only_loses_a_pair_to_an_opt_out_can_be_approved(team):
    study = lineups.lineup_of(team)
    opt_out(team, study.lineup.pairs.first().real.source.patient_ref)
    assert obstacle(team.project, study) is None


def test_an_opt_out_from_before_the_upgrade_still_holds(team):
    release_of(team, team.corpus([*ward_notes(3), note("alone", "Well.")]))
    list_patient(team, "p1", record_numbers=["099"])
    for name in ("P0", "99", "alone"):
        team.project.opt_outs.create(patient=name, created_by=team.manager)
    import_module("apps.releases.migrations.0002_withhold_opt_outs").withhold(apps, None)
    assert len(left_out()) == 6
    assert {"n0", "n1", "alone"} < left_out()


def test_after_an_opt_out_nothing_that_holds_them_is_downloaded_and_each_has_a_way_forward(team):
    corpus, api = team.corpus(ward_notes(4)), api_for(team.manager)
    tagger, release = tagger_on(team, corpus.layers.get()), release_of(team, corpus)
    given = {"actor": team.manager, "project": team.project, "rules": True, "combine": "union"}
    ensemble = Tagger.objects.get(job=finished(start_combining(taggers=[tagger], **given)))
    export = team.url("api:export", corpus.id)

    def downloads(release, *taggers):
        urls = [team.url(f"api:{name}", release.id) for name in ("download-release", "answer-key", "crosswalk")]
        urls += [team.url("api:export", release.corpus_id) + "?without_opted_out=true"]
        return [api.get(url) for url in urls + [team.url("api:download-tagger", one.id) for one in taggers]]

    assert {one.status_code for one in (*downloads(release, tagger, ensemble), api.get(export))} == {200}
    opt_out(team, "p2")
    for refusal in (*downloads(release, tagger, ensemble), api.get(export)):
        assert refusal.status_code == 400
        assert "opted out" in refusal.json()["detail"]
        assert "p2" not in refusal.json()["detail"]
        assert client_for(team.manager).get(refusal.json()["remedies"][0]["url"]).status_code == 200

    assert [line["id"] for line in lines_of(api.get(export + "?without_opted_out=true"))] == ["n0", "n1", "n3"]
    second = made(start_version(actor=team.manager, release=release))
    assert {one.status_code for one in downloads(second, tagger_on(team, corpus.layers.first()))} == {200}

    erased(team, "p2")
    assert len(lines_of(api.get(export))) == 3
    later = Tagger.objects.get(job=finished(start_combining(taggers=[tagger], **given)))
    assert {one.status_code for one in downloads(release, tagger, later)} == {400}
    assert Tagger.objects.filter(holds_erased=False).count() == 1


def test_after_an_opt_out_only_synthetic_notes_with_a_guarantee_still_leave(team):
    corpus, api = team.corpus(clinic_notes()), api_for(team.manager)
    baseline = trained(corpus, math.inf)
    made = [written(trained(corpus), 2), written(baseline, 2)]
    opt_out(team, "p3")
    made.append(written(trained(corpus, math.inf), 2))
    assert [api.get(team.url("api:export", one.id)).status_code for one in made] == [200, 400, 200]
    erased(team, "p3")
    assert [api.get(team.url("api:export", one.id)).status_code for one in made] == [200, 400, 200]
    with pytest.raises(ClinSynthError, match="writes no more"):
        written(baseline)


def test_an_opt_out_stops_a_study_and_a_recipients_copy(team):
    study = leaky_study(team)
    reader, access = Person(team, study, internal=study.corpora.all()).reader, team.access(team.manager)
    disclosure = approved(team, study.corpora.get().release.corpus).disclosure
    finished(start_copy(access, disclosure, "jsonl"))
    check_admitted(reader)
    send_copy(access, disclosure.copies.get()).file_to_stream.close()
    opt_out(team, "b")
    with pytest.raises(NotAdmitted, match="opted out"):
        check_admitted(reader)
    with pytest.raises(ClinSynthError, match="opted out"):
        send_copy(access, disclosure.copies.get())


def test_after_an_opt_out_no_exception_approves_a_release_that_holds_them(team):
    corpus = team.corpus(ward_notes(2))
    release = release_of(team, corpus)
    opt_out(team, "p0")
    with pytest.raises(ClinSynthError, match="Make its next version"):
        approved(team, release.corpus)
    assert approved(team, corpus).state == "approved"
    assert approved(team, made(start_version(actor=team.manager, release=release)).corpus).state == "approved"
