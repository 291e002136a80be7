import pytest

from apps.annotation.models import Batch
from apps.annotation.reports.rounds import chart, rounds_of
from apps.annotation.services.gold import freeze
from apps.taggers.models import Evaluation, Tagger
from apps.taggers.services import start_evaluation
from tests.annotation.steps import draw, finish_as_imported, take, triples
from tests.factories import api_for, client_for, finished, note, ward_notes


def test_one_action_retrains_and_draws_a_batch_whose_f1_is_on_unseen_notes(team):
    corpus = team.corpus(ward_notes(16))
    finish_as_imported(team, team.annotator, draw(team, corpus, size=8, name="First"))
    client = client_for(team.manager)
    client.post(team.url("annotation:rounds"), {"size": 8, "picked": "random"})
    tagger, second = Tagger.objects.get(), Batch.objects.get(name="Round 2")
    assert (tagger.note_count, second.tagger) == (8, tagger)
    assert not tagger.training_notes().filter(id__in=second.items.values("note")).exists()
    finish_as_imported(team, team.annotator, second)

    report = api_for(team.manager).get(team.url("api:rounds"), {"corpus": corpus.id}).json()
    first, latest = report["rounds"]
    assert first["overall"]["f1"] is None
    assert (latest["unassisted"]["notes"], latest["unassisted"]["biases"]) == (2, [])
    assert (latest["overall"]["notes"], latest["overall"]["biases"]) == (8, ["gold was made from its suggestions"])
    pairs = [(set(triples(item.gold)), set(triples(item.predicted))) for item in second.items.all()]
    by_hand = 2 * sum(len(gold & found) for gold, found in pairs) / sum(len(a) + len(b) for a, b in pairs)
    assert latest["overall"]["f1"] == pytest.approx(by_hand)
    assert by_hand > 0.5
    effect = report["suggestion_effect"]
    assert (effect["with_suggestions"]["annotations"], effect["without"]["annotations"]) == (6, 2)
    assert "With suggestions and without" in client.get(team.url("annotation:rounds")).text


def test_a_round_leaves_out_patients_that_its_tagger_learnt_from(team):
    marked = [f"Patient: [Orla Vennick](PATIENT) came on day {day}." for day in range(4)]
    corpus = team.corpus([note(f"n{n}", text, patient="p1") for n, text in enumerate(marked)])
    finish_as_imported(team, team.annotator, draw(team, corpus, size=2))
    job = api_for(team.manager).post(team.url("api:rounds"), {"corpus": corpus.id}).json()
    finish_as_imported(team, team.annotator, Batch.objects.get(id=job["result"]["batch"]))
    latest = rounds_of(team.access(team.manager), corpus)[-1]
    assert (latest.gold_notes, latest.seen_notes, latest.overall.f1) == (2, 2, None)


def test_retraining_needs_gold_and_never_uses_a_test_set(team):
    corpus = team.corpus(ward_notes(4))
    finish_as_imported(team, team.annotator, draw(team, corpus, size=2, purpose="test"))
    response = api_for(team.manager).post(team.url("api:rounds"), {"corpus": corpus.id})
    assert "training batches is gold yet" in response.json()["detail"]


def test_suggestions_are_frozen_and_withheld_from_the_share_kept_without(team):
    batch = draw(team, team.corpus(ward_notes(4)), suggestions=True, unassisted_share=0.5)
    stand_in = [{"start": 0, "end": 7, "label": "NAME"}]
    batch.items.update(predicted=stand_in)  # What was stored is what is shown: no tagger runs again.
    shown = [take(team, team.add(f"person{n}", "annotator")) for n in range(4)]
    assert sorted(triples(one.spans) for one in shown) == [[], [], triples(stand_in), triples(stand_in)]
    assert all(bool(one.spans) == one.item.suggested for one in shown)


@pytest.mark.parametrize(
    ("plan", "warning"),
    [({"suggestions": True}, "suggestions"), ({"picked": "uncertainty"}, "unsure"), ({}, None)],
)
def test_a_test_set_with_suggestions_or_picked_by_uncertainty_is_marked_as_biased(team, plan, warning):
    batch = draw(team, team.corpus(ward_notes(3)), purpose="test", **plan)
    finish_as_imported(team, team.annotator, batch)
    version = freeze(actor=team.manager, corpus=batch.corpus, purpose="test")
    finished(start_evaluation(actor=team.manager, gold=version.layer, tagger=None))
    client = client_for(team.manager)
    for page in (batch, version, Evaluation.objects.get()):
        assert ("Biased" in client.get(page.get_absolute_url()).text) == bool(warning)
    assert all(warning in one for one in Evaluation.objects.get().warnings)


def test_the_chart_never_draws_a_biased_f1_as_unbiased(team):
    batch = draw(team, team.corpus(ward_notes(3)), picked="uncertainty")
    finish_as_imported(team, team.annotator, batch)
    lines = {line["name"]: line["y"] for line in chart(rounds_of(team.access(team.manager), batch.corpus))["data"]}
    assert lines["F1, unbiased"] == lines["Minutes a note"] == [None]
    assert lines["F1, biased"][0] > 0
