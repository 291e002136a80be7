from dataclasses import replace

import pytest

from apps.annotation.access import questions_for, to_adjudicate
from apps.annotation.models import Assignment, Batch, Change
from apps.annotation.reports.progress import own_work
from apps.demo import annotation_steps
from apps.demo.core.corpus import demo_notes


def test_the_demo_leaves_each_role_work_and_survives_an_interruption(team, monkeypatch):
    team.add("annotator2", "annotator")
    notes = demo_notes()[:60]
    corpus, truth = team.corpus([replace(one, spans=None) for one in notes]), {one.id: one.spans for one in notes}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(annotation_steps, "ask", lambda **_: 1 / 0)
        annotation_steps.play(corpus, truth)
    annotation_steps.play(corpus, truth)
    changes = Change.objects.count()
    annotation_steps.play(corpus, truth)
    assert (Batch.objects.count(), Change.objects.count()) == (2, changes)
    assert all(one.left for one in own_work(team.access(team.annotator)))
    assert to_adjudicate(team.access(team.adjudicator)).count() > 1
    assert questions_for(team.access(team.manager)).filter(answered_at=None).count() == 1
    assert not Assignment.objects.filter(active_seconds__gt=0).exists()
