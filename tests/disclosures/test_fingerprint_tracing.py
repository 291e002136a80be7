"""Copies as the register makes them, and excerpts of them as an officer pastes them."""

import json

import pytest

from apps.audit.models import Entry
from apps.disclosures.models import Marking
from apps.disclosures.register import marking, withdrawing
from apps.jobs.models import Job
from apps.releases.services import starting
from tests.disclosures.disclosing import LEAK, copy_of, corrected, download, leaky_notes, marked_notes, texts_of
from tests.factories import api_for
from tests.oversight.approving import approved
from tests.releases.making import made, notes_of, release_of


@pytest.fixture
def release(team):
    return release_of(team, team.corpus(marked_notes(4)))


def traced(team, *texts):
    response = api_for(team.officer).post(team.url("api:traces"), {"excerpt": "\n".join(texts)})
    found = response.json()
    return found.get("detail") or (found["outcome"], sorted(one["recipient_name"] for one in found["sources"]))


def test_an_excerpt_is_traced_to_its_copy_and_other_text_to_nobody(team, release):
    assert "nothing to trace" in traced(team, marked_notes(1)[0].text)
    copies = {name: copy_of(team, approved(team, release.corpus, recipient=name)) for name in "ABC"}
    a, b = (list(texts_of(team, copies[name]).values()) for name in "AB")
    assert traced(team, *a) == ("copy", ["A"])
    assert traced(team, b[0].upper().replace(" ", "\n  ")) == ("copy", ["B"])
    assert traced(team, download(team, copies["C"])["notes.jsonl"].decode()) == ("copy", ["C"])
    assert traced(team, *a[:2], *b[2:]) == ("mixture", ["A", "B"])
    for corpus in (release.corpus, release.source):
        assert traced(team, *corpus.notes.values_list("text", flat=True)) == ("none", [])
    assert "too short" in traced(team, "Seen in the clinic.")
    assert "up to 100,000 characters" in traced(team, "gout " * 20_002)

    withdrawing.withdraw(copies["A"], withdrawing.BY_HAND)
    found = api_for(team.officer).post(team.url("api:traces"), {"excerpt": a[0]}).json()
    assert [copy["id"] for copy in found["sources"][0]["copies"]] == [str(copies["A"].id)]
    assert found["notes"] == [{"released_id": min(texts_of(team, copies["B"])), "corpus": str(release.corpus_id)}]
    assert "clinic" not in json.dumps([list(model.objects.values()) for model in (Entry, Job)], default=str)


def test_a_note_with_no_mark_is_still_recognised_by_its_words(team):
    release = release_of(team, team.corpus([*leaky_notes(1), *marked_notes(2)]))
    copy_of(team, approved(team, release.corpus))
    excerpt = f"Look at this: her son {LEAK.upper()} drove\nher here on some day. Seen in the clinic on Monday."
    found = api_for(team.officer).post(team.url("api:traces"), {"excerpt": excerpt}).json()
    assert (found["outcome"], found["sources"]) == ("none", [])
    assert [note["released_id"] for note in found["notes"]] == [notes_of(release)["leaky"].external_id]


def test_a_recipient_keeps_their_surrogates_through_versions_and_deliveries(team, release):
    first = texts_of(team, copy_of(team, approved(team, release.corpus)))
    fixed = corrected(team, release, "gout")
    second = texts_of(team, copy_of(team, approved(team, fixed.corpus)))
    assert second != first
    assert {id: text.partition("\n")[2] for id, text in second.items()} == {
        id: text.partition("\n")[2] for id, text in first.items()
    }
    assert first != dict(release.corpus.notes.values_list("external_id", "text"))

    [again] = marked_notes(1)
    later = team.corpus([type(again)("later", again.text + "Better.", again.patient, again.spans)], "Later")
    plan = starting.plan_delivery(fixed, later, later.layers.get())
    delivery = made(starting.start_plan(actor=team.manager, plan=plan))
    [text] = texts_of(team, copy_of(team, approved(team, delivery.corpus))).values()
    assert text.removesuffix("Better.") in second.values()


def test_a_copy_agrees_with_one_that_is_marked_at_the_same_time(team, release, monkeypatch):
    one, other = (approved(team, release.corpus, recipient=name) for name in "AB")
    mark_patient = marking.mark_patient

    def overtaken(*arguments, **options):
        monkeypatch.setattr(marking, "mark_patient", mark_patient)
        copy_of(team, other)
        return mark_patient(*arguments, **options)

    monkeypatch.setattr(marking, "mark_patient", overtaken)
    assert copy_of(team, one).marked_notes == 4
    recipients = {str(one.recipient_id), str(other.recipient_id)}
    assert [set(row.variants) for row in Marking.objects.all()] == [recipients] * 4
