"""The checklist always names the next step, whichever way a project came."""

from dataclasses import replace

from apps.annotation.services.gold import freeze
from apps.oversight.samples.spending import spend_on_fixes, spend_on_training
from apps.projects.steps import Checklist, steps_for
from apps.taggers.services import start_training
from tests.annotation import steps
from tests.factories import api_for, client_for, finished, ward_notes
from tests.oversight.approving import approve, asked
from tests.oversight.evidencing import count_again, drop_first_span, gold_of, release_with
from tests.oversight.sampling import annotate, audited, clinic, draw, release_of


def checklist(team):
    return Checklist.among(steps_for(team.access(team.manager)))


def upcoming(team):
    step = checklist(team).upcoming
    return step and step.button


def form_of(team):
    form = client_for(team.manager).get(checklist(team).upcoming.url).context["form"]
    return {field.name: field.value() for field in form}


def test_unlabelled_notes_lead_to_filled_in_forms_and_the_gold_needed_falls(team):
    assert team.annotator
    assert (upcoming(team), checklist(team).need) == ("Import notes", None)
    corpus = team.corpus([replace(note, spans=None) for note in ward_notes(6)])
    assert [one.need.notes for one in checklist(team).steps if one.need] == [2, 2, 6]
    filled = form_of(team)
    assert [filled[name] for name in ("corpus", "size", "suggestions", "tagger")] == [str(corpus.id), "2", "on", ""]
    steps.draw(team, corpus, size=2)
    steps.finish(team.annotator, steps.take(team, team.annotator), [])
    assert (upcoming(team), checklist(team).need.notes) == ("See progress", 9)
    steps.finish(team.annotator, steps.take(team, team.annotator), [])
    assert upcoming(team) == "Freeze it"
    freeze(actor=team.manager, corpus=corpus, purpose="training")
    assert (upcoming(team), form_of(team)["purpose"], form_of(team)["suggestions"]) == ("Draw a test set", "test", None)
    answer = api_for(team.manager).get(team.url("api:checklist")).json()
    assert (answer["upcoming"]["title"], answer["need"]["notes"]) == ("Annotate a blind test set", 8)
    titles = [step.title for step in client_for(team.manager).get(team.url("projects:overview")).context["steps"]]
    assert len(titles) == len(set(titles))


def test_a_batch_with_nobody_to_annotate_it_asks_for_annotators(team):
    steps.draw(team, steps.corpus_of(team, "Ana left."))
    team.project.memberships.filter(role="annotator").delete()
    assert upcoming(team) == "Find annotators"


def test_imported_gold_needs_no_annotating(team):
    train = team.corpus(ward_notes(4), "Train").layers.get()
    assert (upcoming(team), form_of(team)["layers"]) == ("Train a tagger", [str(train.id)])
    finished(start_training(actor=team.manager, project=team.project, layers=[train], engine="crf"))
    assert upcoming(team) == "Make a release"
    test = team.corpus(ward_notes(6, start=4), "Test").layers.get()
    assert (upcoming(team), form_of(team)["gold"]) == ("Evaluate", str(test.id))


def test_a_project_that_went_straight_to_a_release_is_led_on_from_there(team):
    assert team.officer
    release = release_of(team, clinic(team, 2))
    assert (upcoming(team), checklist(team).need.patients) == ("Draw a sample", 2)
    assert [one.title for one in checklist(team).steps if one.is_skipped] == [
        "Annotate a blind test set",
        "Train a tagger",
        "Measure what it misses",
    ]
    sample = draw(team, release)
    assert upcoming(team) == "See progress"
    annotate(team, sample)
    assert (upcoming(team), checklist(team).need) == ("Ask for approval", None)
    assert "also requires: what a machine found" in checklist(team).upcoming.detail
    request = asked(team, release.corpus)
    assert upcoming(team) == "See the request"
    approve(team, request)
    assert checklist(team).upcoming.url == team.url("disclosures:for-approval", request.id)


def test_gold_stands_in_for_the_audit_only_where_the_dashboard_trusts_it(team):
    def audit_step():
        return next(step for step in checklist(team).steps if step.title == "Audit the release")

    release = release_with(team, leaks=2)
    assert audit_step().done
    drop_first_span(gold_of(release), "n0")
    count_again(team, release)
    assert (audit_step().done, audit_step().button) == (False, "Draw a sample")


def test_without_an_officer_it_says_so(team):
    audited(team, release_of(team, clinic(team, 1)))
    team.project.memberships.filter(role="officer").delete()
    assert "no privacy officer" in checklist(team).upcoming.detail


def test_a_failed_audit_leads_to_its_leaks_and_then_to_a_better_release(team):
    release = release_of(team, clinic(team, 2, leaking=[0]))
    sample = audited(team, release)
    assert upcoming(team) == "See the leaks"
    spend_on_fixes(team.access(team.manager), sample)
    spend_on_training(actor=team.manager, sample=sample)
    assert upcoming(team) == "Freeze it"
    layer = freeze(actor=team.manager, corpus=release.source, purpose="training").layer
    assert (upcoming(team), form_of(team)["layers"]) == ("Train a tagger", [str(layer.id)])
    assert "Make a new version" in [step.button for step in checklist(team).steps]
    finished(start_training(actor=team.manager, project=team.project, layers=[layer], engine="crf"))
    assert (upcoming(team), form_of(team)["spans"]) == ("Release again", str(team.project.taggers.get().id))
