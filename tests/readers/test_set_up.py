from dataclasses import replace

import pytest

from apps.base.core.errors import ClinSynthError
from apps.corpora.services import delete_corpus
from apps.demo import reader_steps
from apps.demo.core.corpus import demo_notes
from apps.readers.core.drawing import nearest_to_median
from apps.readers.making.plans import CandidatePlan, ReleasePlan
from apps.readers.models import Study
from apps.readers.services.studies import add_corpus, start_study
from apps.releases.models import Release
from apps.releases.services import start_release
from apps.releases.services.opt_outs import add_opt_outs
from apps.taggers.models import Tagger
from apps.taggers.services import start_training
from tests.factories import api_for, client_for, finished, ward_notes
from tests.readers.studies import leaky_release, leaky_study, results, study_of

FORM = {"engine": "crf", "policy": "hips", "candidates": 3, "notes": 5, "training": 8, "kinds": ["patient_name", "age"]}


def test_the_median_candidate_is_the_study_and_its_leaks_are_misses_on_unseen_patients(team):
    layer = team.corpus(demo_notes()[:45]).layers.get()
    form = FORM | {
        "gold": [layer.id],
        "kinds": ["patient_name", "clinician_name", "date", "age"],
        "training": 4,
        "notes": 9,
    }
    pages = client_for(team.manager)
    assert pages.post(team.url("readers:new"), form).status_code == 302
    finished(team.project.jobs.first())
    corpus = Study.objects.get().corpora.get()
    assert len(corpus.candidates) == 3
    assert corpus.chosen == nearest_to_median(corpus.candidates)
    assert {kind: tally.leaks for kind, tally in corpus.tallies.items()} == corpus.candidates[corpus.chosen]
    assert corpus.policy["actions"]["age"] == "surrogate"
    leaks = [
        (row, one) for row in corpus.notes.filter(arm="control", practice=False) for one in row.instances if one.leaked
    ]
    assert leaks
    for row, one in leaks:
        assert max(row.text[one.start : one.end].replace("[", "]").split("]")[::2], key=len) in row.source.text
    assert "(chosen)" in pages.get(corpus.study.get_absolute_url()).text
    assert (
        "weakened on purpose: it learnt from 4 notes, where it could have had 36"
        in results(team, corpus.study)["warnings"][0]
    )
    with pytest.raises(ClinSynthError, match="needed by: reader studies"):
        delete_corpus(actor=team.manager, corpus=layer.corpus)


def test_too_few_leaks_get_the_smaller_training_set_that_gives_enough(team, monkeypatch):
    monkeypatch.setattr("apps.readers.core.advice.ENOUGH_LEAKS", 5)
    api, layer = api_for(team.manager), team.corpus(demo_notes()[:60]).layers.get()
    body = {"candidates": {"gold": [layer.id], "count": 1, "training": 40, "use_known": False}, "notes": 20, "seed": 0}
    made = api.post(team.url("api:studies"), body | {"kinds": ["patient_name", "clinician_name", "date"]}).json()[
        "result"
    ]
    (corpus,) = api.get(team.url("api:study", made["study"])).json()["corpora"]
    assert ([one["training"] for one in corpus["smaller"]], corpus["weakened_from"]) == ([20, 10, 5], None)
    assert f"Trained on {corpus['recommended_training']} notes" in corpus["advice"]

    again = api.post(team.url("api:weaken-study", made["study"], made["corpus"])).json()["result"]
    (weak,) = api.get(team.url("api:study", again["study"])).json()["corpora"]
    assert (weak["training_notes"], weak["weakened_from"]) == (corpus["recommended_training"], 40)
    assert len(weak["enough"]) > len(corpus["enough"])
    assert all(one["weakened_tagger"] for one in results(team, Study.objects.get(id=again["study"]))["results"])


def test_candidates_can_use_the_rules_or_keep_a_leak_budget(team):
    gold = [team.corpus(ward_notes(40)).layers.get()]
    for plan, trained in [
        (CandidatePlan(gold, "rules", candidates=2, notes=5), None),
        (CandidatePlan(gold, "crf", {"iterations": 10}, max_leak_rate=0.5, candidates=1, notes=5, training=35), 35),
    ]:
        job = finished(start_study(actor=team.manager, plan=plan))
        corpus = Study.objects.get(id=job.result["study"]).corpora.get()
        assert (corpus.note_count, corpus.training_notes, corpus.tallies["date"].identifiers) == (5, trained, 5)
    with pytest.raises(ClinSynthError, match="needs an engine that learns"):
        CandidatePlan(gold, "rules", max_leak_rate=0.01)


def test_too_small_a_corpus_gets_a_clear_answer_before_any_job(team):
    layer = team.corpus(ward_notes(12)).layers.get()
    page = client_for(team.manager).post(team.url("readers:new"), FORM | {"gold": [layer.id]})
    assert "There are 12 gold notes: too few for 5 to release and 8 others to train on" in page.text
    api = api_for(team.manager)
    assert (
        "such as 6 to release"
        in api.post(team.url("api:studies"), {"candidates": {"gold": [layer.id]}}).json()["detail"]
    )
    assert api.post(team.url("api:studies"), {}).status_code == 400
    assert not team.project.jobs.exists()


def test_the_quick_path_shows_the_release_as_it_is_less_what_it_keeps_and_who_has_opted_out(team):
    release = leaky_release(team)
    add_opt_outs(actor=team.manager, project=team.project, patients=["b"])
    corpus = study_of(team, release, kinds=["patient_name", "age"]).corpora.get()
    shown = set(corpus.notes.filter(arm="release", practice=False).values_list("text", flat=True))
    assert shown == set(release.corpus.notes.exclude(source__patient_ref="b").values_list("text", flat=True))
    assert (corpus.kinds, corpus.tallies["patient_name"].leaks) == (["patient_name"], 2)
    add_opt_outs(actor=team.manager, project=team.project, patients=["a"])
    warnings = " ".join(results(team, corpus.study)["warnings"])
    assert "not attacked: age" in warnings
    assert "1 patient in it opted out" in warnings
    with pytest.raises(ClinSynthError, match="keeps every kind"):
        study_of(team, release, kinds=["age"])


def test_the_quick_path_takes_only_notes_that_have_gold_and_were_not_trained_on(team):
    seen = team.corpus(ward_notes(4), "Seen")
    finished(start_training(actor=team.manager, project=team.project, layers=[seen.layers.get()], engine="crf"))

    def release_of(corpus):
        return Release.objects.get(
            job=finished(start_release(actor=team.manager, source=corpus, tagger=Tagger.objects.get()))
        )

    with pytest.raises(ClinSynthError, match="trained on every patient"):
        study_of(team, release_of(seen))
    with pytest.raises(ClinSynthError, match="have no gold"):
        study_of(team, release_of(team.corpus([replace(one, spans=None) for one in ward_notes(2, 20)], "Bare")))
    copy = replace(ward_notes(1)[0], id="copy", patient="another")
    mixed = study_of(team, release_of(team.corpus([copy, *ward_notes(4, 2)], "Mixed")))
    assert sorted(mixed.corpora.get().originals().values_list("external_id", flat=True)) == ["n4", "n5"]


def test_a_study_takes_no_patient_twice(team):
    study = leaky_study(team)
    with pytest.raises(ClinSynthError, match="already in the study"):
        add_corpus(actor=team.manager, study=study, plan=ReleasePlan(study.corpora.get().release))


def test_the_demo_has_a_study_with_leaks_that_is_open_to_its_reader(team):
    gold = team.corpus(demo_notes()[:180]).layers.get()
    study = reader_steps.play(gold)
    assert reader_steps.play(gold) == study
    assert sum(tally.leaks for tally in study.corpora.get().tallies.values()) >= 5
    page = client_for(team.reader).get("/", follow=True)
    assert page.context["next_step"].url == study.readers.get().get_absolute_url()
