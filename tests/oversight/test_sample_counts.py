"""Every sample of a release counts, and none can be shed."""

import random

import pytest
from django.db.models import RestrictedError

from apps.annotation.services.batches import close_batch, delete_batch
from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.oversight.samples import bounds_by_release, bounds_of
from apps.oversight.samples.describing import own_figures
from apps.oversight.samples.spending import spend_on_training
from apps.releases.core.cohort import Cohort
from apps.releases.models import OptOut, Release
from apps.releases.services.opt_outs import add_opt_outs, remove_opt_out
from apps.releases.services.starting import start_version
from apps.stats.intervals import clopper_pearson_upper
from apps.surrogates.core.policies import PRESETS
from tests.annotation.steps import edit, finish, take
from tests.factories import finished, note
from tests.oversight.sampling import MISSED, annotate, audited, clinic, draw, release_of, truth


def patients_of(sample):
    return set(sample.notes.values_list("note__patient_ref", flat=True))


def test_a_sample_bounds_the_release_only_once_it_is_finished(team):
    release = release_of(team, clinic(team, 30, leaking=range(30), notes_each=3))
    assert bounds_of(release) is None
    sample = draw(team, release, 2, cap=2)
    assert (sample.patient_count, sample.note_count, len(patients_of(sample))) == (2, 4, 2)
    annotate(team, sample, most=3)
    assert (bounds_of(release).state, bounds_of(release).figures) == ("running", None)
    with pytest.raises(ClinSynthError, match="not finished"):
        draw(team, release, 2)
    annotate(team, sample)
    bounds = bounds_of(release)
    assert (bounds.state, bounds.known_leaks, bounds.figures.capped) == ("measured", 4, 2)
    assert {kind: (one.found, one.of) for kind, one in bounds.figures.by_kind.items()} == {
        "clinician_name": (4, 4),
        "date": (0, 4),
        "patient_name": (0, 4),
    }
    assert Entry.objects.get(action="sample.finish").details == {"patients_with_leak": 2}
    assert Entry.objects.get(action="sample.draw").details["patients"] == 2


def test_no_seed_decides_who_is_drawn(team, monkeypatch):
    used, sample = [], random.SystemRandom.sample
    monkeypatch.setattr(random.SystemRandom, "sample", lambda *given: used.append(given[2]) or sample(*given))
    draw(team, release_of(team, clinic(team, 6)), 3)
    assert used[:4] == [3, 1, 1, 1]


def test_what_the_policy_keeps_on_purpose_is_no_leak(team):
    corpus = clinic(team, 1)
    release = release_of(team, corpus, policy=PRESETS["limited-data-set"])
    assert "03/14/2021" in release.corpus.notes.get().text
    audited(team, release)
    assert list(bounds_of(release).figures.by_kind) == ["patient_name"]


def test_a_second_sample_has_new_patients_and_is_pooled_at_a_higher_confidence(team):
    release = release_of(team, clinic(team, 60))
    first = audited(team, release, 3)
    assert bounds_of(release).figures.patients.upper == pytest.approx(clopper_pearson_upper(0, 3))
    with pytest.raises(ClinSynthError, match="its cap: 1"):
        draw(team, release, 3, cap=2)
    second = audited(team, release, 3)
    assert not patients_of(first) & patients_of(second)
    assert bounds_of(release).figures.patients.upper == pytest.approx(clopper_pearson_upper(0, 6, 0.995))
    assert "99.5% confidence" in bounds_of(release).sentence


def test_a_sample_cannot_be_closed_deleted_or_annotated_again(team):
    release = release_of(team, clinic(team, 2, leaking=[0, 1]))
    sample = draw(team, release)
    work = take(team, team.annotator)
    finish(team.annotator, work, truth(work.item.note))
    with pytest.raises(ClinSynthError, match="cannot be reopened"):
        edit(team.annotator, work, action="reopen")
    for end in (close_batch, delete_batch):
        with pytest.raises(ClinSynthError, match="every sample of a release counts"):
            end(actor=team.manager, batch=sample.batch)
    with pytest.raises(RestrictedError):
        release.delete()


def test_what_either_of_two_annotators_tags_is_a_leak(team):
    release, second = release_of(team, clinic(team, 1, leaking=[0])), team.add("second", "annotator")
    sample = draw(team, release, double_share=1)
    work = take(team, second)
    finish(second, work, truth(work.item.note)[:2])
    assert bounds_of(release).state == "running"
    annotate(team, sample)
    assert (bounds_of(release).figures.leaks.found, bounds_of(release).figures.leaks.of) == (1, 3)


def test_changing_a_labels_kind_hides_no_leak(team):
    release = release_of(team, clinic(team, 1, leaking=[0]), policy=PRESETS["limited-data-set"])
    sample = draw(team, release)
    team.project.labels.filter(name="DOCTOR").update(kind="city")
    annotate(team, sample)
    assert bounds_of(release).figures.by_kind["clinician_name"].found == 1


def test_the_same_release_under_a_new_name_keeps_its_bad_sample(team):
    corpus = clinic(team, 24, leaking=range(24))
    sample = audited(team, first := release_of(team, corpus), 2)
    again = release_of(team, corpus, name="Something new")
    assert bounds_of(again).figures == bounds_of(first).figures
    less = release_of(
        team, corpus, cohort=Cohort(patients=[f"p{n}" for n in range(24) if f"p{n}" != min(patients_of(sample))])
    )
    assert (bounds_of(less).state, bounds_of(less).figures.patients.found) == ("measured", 2)
    assert draw(team, again, 1).look == 2


@pytest.mark.parametrize("change", ["policy", "import"])
def test_a_changed_release_needs_its_own_sample_and_still_answers_for_the_old_leaks(team, change):
    corpus = clinic(team, 40, leaking=range(40))
    audited(team, release_of(team, corpus), 3)
    if change == "policy":
        other = release_of(team, corpus, policy=PRESETS["limited-data-set"])
    else:
        other = release_of(team, clinic(team, 40, leaking=range(40), name="Again"))
    assert (bounds_of(other).state, bounds_of(other).known_leaks) == ("spent", 3)
    lucky = draw(team, other, 12)
    while work := take(team, team.annotator):
        finish(team.annotator, work, truth(work.item.note)[:2])
    figures = bounds_of(other).figures
    assert (lucky.look, figures.confidence) == (2, 0.995)
    # Higher still where the second sample happens to draw the first one's patients.
    assert figures.patients.upper > clopper_pearson_upper(3, 15, 0.995) - 1e-9


def test_leaving_out_every_sampled_patient_gives_no_fresh_first_look(team):
    corpus = clinic(team, 12, leaking=range(12))
    sample = draw(team, release_of(team, corpus), 3)
    rest = release_of(team, corpus, cohort=Cohort(patients=sorted({f"p{n}" for n in range(12)} - patients_of(sample))))
    with pytest.raises(ClinSynthError, match="not finished"):
        draw(team, rest, 3)
    annotate(team, sample)
    assert (bounds_of(rest).state, bounds_of(rest).figures) == ("spent", None)
    assert audited(team, rest, 3).look == 2
    assert (bounds_of(rest).state, bounds_of(rest).figures.confidence) == ("measured", 0.995)


def test_reading_a_note_again_does_not_unfind_its_leak(team):
    release = release_of(team, clinic(team, 12, leaking=range(12)))
    spend_on_training(actor=team.manager, sample=audited(team, release))
    hasty = team.add("hasty", "annotator")
    draw(team, release)
    while work := take(team, hasty):
        finish(hasty, work, truth(work.item.note)[:2])
    bounds = bounds_of(release)
    assert (bounds.state, bounds.known_leaks, bounds.figures.patients.upper) == ("measured", 12, 1)
    assert bounds.figures.leaks.upper >= 12 / 36


def test_a_sample_says_nothing_about_other_notes(team):
    audited(team, release_of(team, clinic(team, 2, leaking=[0, 1])))
    assert bounds_of(release_of(team, clinic(team, 2, name="Others"))) is None


def test_a_patient_who_opts_out_unread_counts_as_a_leak_even_if_they_come_back(team):
    release = release_of(team, clinic(team, 2, leaking=[1]))
    sample = draw(team, release)
    add_opt_outs(actor=team.manager, project=team.project, patients=["p1"])
    annotate(team, sample)
    remove_opt_out(actor=team.manager, opt_out=OptOut.objects.get())
    figures = bounds_of(release).figures
    assert (figures.lost, figures.is_census, figures.patients.upper) == (1, False, 0.5)
    assert take(team, team.annotator) is None


def test_opting_the_leaking_patients_out_for_a_while_does_not_lower_the_leak_rate(team):
    notes = [note(f"n{n}", f"[Orla Vennick](PATIENT), bed {n}.", f"p{n}") for n in range(16)]
    notes += [note(f"n{n}", f"Seen by {MISSED}, bed {n}.", f"p{n}") for n in range(16, 24)]
    release = release_of(team, team.corpus(notes))
    sample = draw(team, release)
    add_opt_outs(actor=team.manager, project=team.project, patients=[f"p{n}" for n in range(16, 24)])
    sample = annotate(team, sample)
    for opt_out in OptOut.objects.all():
        remove_opt_out(actor=team.manager, opt_out=opt_out)
    for figures in (bounds_of(release).figures, own_figures(sample)):
        assert (figures.lost, figures.leaks.found) == (8, 0)
        assert figures.leaks.upper > 8 / 24


def test_a_version_that_only_loses_a_patient_keeps_the_bound_a_little_wider(team):
    release = release_of(team, clinic(team, 40))
    audited(team, release, 4)
    add_opt_outs(actor=team.manager, project=team.project, patients=["p1"])
    with pytest.raises(ClinSynthError, match="opted out"):
        draw(team, release, 1)
    second = Release.objects.get(id=finished(start_version(actor=team.manager, release=release)).result["release"])
    assert bounds_of(second).state == "measured"
    assert bounds_of(second).figures.patients.upper == pytest.approx(clopper_pearson_upper(0, 4) * 40 / 39)


def test_a_list_of_releases_takes_two_queries(team, django_assert_num_queries):
    corpus = clinic(team, 2, leaking=[0])
    releases = [release_of(team, corpus) for _ in range(3)]
    audited(team, releases[0])
    first = bounds_by_release(team.project, releases)
    with django_assert_num_queries(2):
        assert bounds_by_release(team.project, releases) == first
    assert len(first) == 3
    assert MISSED not in repr(first)
