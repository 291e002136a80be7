"""Auditors see nothing of the tagger, and their gold trains nothing until it is spent."""

import pytest

from apps.annotation.access import items_for, own_assignments
from apps.annotation.services.batches import start_batch
from apps.annotation.services.gold import freeze
from apps.annotation.services.misses import start_search
from apps.annotation.services.plans import Plan, eligible_notes
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Layer
from apps.oversight.samples import bounds_of
from apps.oversight.samples.spending import spend_on_fixes, spend_on_training
from apps.releases.models import Release
from apps.releases.services.fixing import add_fix, draft_fix
from apps.releases.services.starting import start_version
from apps.stats.intervals import clopper_pearson_upper
from tests.annotation import steps
from tests.factories import api_for, client_for, finished
from tests.oversight.sampling import MISSED, annotate, audited, clinic, draw, release_of, truth


def test_a_manager_who_audits_sees_neither_the_release_nor_spans_until_they_are_done(team):
    both = team.add("both", "manager", "annotator")
    release = release_of(team, clinic(team, 1, notes_each=2))
    sample = draw(team, release, cap=1)
    client, api, corpus = client_for(both), api_for(both), release.corpus

    def sights():
        pages = [team.url("corpora:note", corpus.id, note.uid) for note in corpus.notes.all()]
        pages += [team.url("releases:compare", release.id, note.uid) for note in corpus.notes.all()]
        layer = {"layer": release.layer_id}
        originals = api.get(team.url("api:notes", release.source_id), layer).json()
        return [
            *(client.get(page).status_code == 200 for page in pages),
            bool(client.get(team.url("corpora:corpus", corpus.id)).context["rows"]),
            any(note["spans"] for note in originals.get("results", ())),
        ]

    assert not any(sights())
    refusal = client.get(team.url("releases:download", release.id))
    assert b"annotate blind" in refusal.content
    opened = api.post(team.url("api:next-assignment"), {}, format="json").json()
    assert (opened["spans"], opened["progress"]["is_final"]) == ([], True)
    annotate(team, sample, both)
    assert all(sights()[:5])


def test_a_note_of_a_training_batch_is_audited_afresh_with_the_old_spans_out_of_sight(team):
    corpus = clinic(team, 1)
    steps.finish_as_imported(team, team.annotator, steps.draw(team, corpus))
    release = release_of(team, corpus)
    sample = draw(team, release)
    assert not own_assignments(team.access(team.annotator)).exists()
    assert steps.take(team, team.annotator).spans == []
    annotate(team, sample)
    assert own_assignments(team.access(team.annotator)).count() == 2
    assert bounds_of(release).state == "biased"


def test_looking_at_the_release_first_is_no_blind_audit(team):
    both, release = team.add("both", "manager", "annotator"), release_of(team, clinic(team, 1))
    client_for(both).get(team.url("releases:compare", release.id, release.corpus.notes.get().uid))
    annotate(team, draw(team, release), both)
    assert "it was not blind" in bounds_of(release).sentence


def test_annotators_who_tag_nothing_vouch_for_nothing_and_do_not_dilute_a_better_sample(team):
    release = release_of(team, clinic(team, 2, leaking=[0]))
    draw(team, release)
    while work := steps.take(team, team.annotator):
        steps.finish(team.annotator, work, [])
    assert (bounds_of(release).state, bounds_of(release).figures.patients.found) == ("biased", 0)
    annotate(team, draw(team, release), team.add("careful", "annotator"))
    assert (bounds_of(release).state, bounds_of(release).figures.patients.upper) == ("measured", 0.5)
    assert "They tagged 4 of the 4" in bounds_of(release).cautions[-1]


def test_unspent_audit_gold_is_nowhere_that_a_tagger_could_learn_from(team):
    corpus = clinic(team, 3, leaking=range(3), notes_each=2)
    sample = audited(team, release_of(team, corpus), 2, cap=1)
    # Training, the lab, evaluations, studies and releases read layers. Suggestions and adjudication read `items_for`.
    assert [layer.origin for layer in Layer.objects.all()] == ["imported"]
    assert not items_for(team.access(team.adjudicator)).exists()
    for purpose in ("audit", "training"):
        with pytest.raises(ClinSynthError):
            freeze(actor=team.manager, corpus=corpus, purpose=purpose)
    with pytest.raises(ClinSynthError, match="No note is gold"):
        start_search(actor=team.manager, project=team.project, tagger=None)
    with pytest.raises(ClinSynthError, match="its release's page"):
        start_batch(actor=team.manager, plan=Plan(corpus, 1, purpose="audit"))
    left = eligible_notes(Plan(corpus, 6))
    assert left.count() == 2
    assert not left.filter(patient__in=sample.notes.values("note__patient")).exists()


def test_spending_on_training_adds_the_gold_less_test_patients_and_ends_the_result(team):
    corpus = clinic(team, 3, leaking=range(3))
    steps.draw(team, corpus, size=1, purpose="test")
    release = release_of(team, corpus)
    sample = draw(team, release)
    with pytest.raises(ClinSynthError, match="last note"):
        spend_on_training(actor=team.manager, sample=sample)
    spend_on_training(actor=team.manager, sample=annotate(team, sample))
    layer = freeze(actor=team.manager, corpus=corpus, purpose="training").layer
    assert (layer.note_count, layer.label_counts["DOCTOR"]) == (2, 2)
    bounds = bounds_of(release)
    assert (bounds.state, bounds.known_leaks) == ("spent", 3)
    assert "used for training" in bounds.sentence
    with pytest.raises(ClinSynthError, match="already"):
        spend_on_training(actor=team.manager, sample=sample)


def test_spending_on_fixes_mends_the_leaks_but_cannot_vouch_for_the_new_version(team):
    release = release_of(team, clinic(team, 8, leaking=range(8), notes_each=2))
    sample = audited(team, release, 2, cap=2)
    assert len(spend_on_fixes(team.access(team.manager), sample)) == 2
    second = Release.objects.get(id=finished(start_version(actor=team.manager, release=release)).result["release"])
    assert second.corpus.notes.filter(text__contains=MISSED).count() == 12
    assert (bounds_of(second).state, bounds_of(second).known_leaks) == ("spent", 0)
    assert (bounds_of(release).state, bounds_of(release).known_leaks) == ("spent", 4)
    assert audited(team, second, 1).look == 2
    assert (bounds_of(second).state, bounds_of(second).figures.patients.of) == ("measured", 1)


def test_a_fix_by_hand_after_the_result_spends_the_sample_and_does_not_shed_it(team):
    release = release_of(team, clinic(team, 40, leaking=range(40)))
    audited(team, release, 2)
    add_fix(draft_fix(team.access(team.manager), release, type="miss", text=MISSED, label="DOCTOR"))
    assert "a fix was added" in bounds_of(release).sentence
    draw(team, release, 10)
    while work := steps.take(team, team.annotator):
        steps.finish(team.annotator, work, truth(work.item.note)[:2])
    assert bounds_of(release).figures.patients.found == 2
    assert bounds_of(release).figures.patients.upper > clopper_pearson_upper(2, 12, 0.995) - 1e-9
