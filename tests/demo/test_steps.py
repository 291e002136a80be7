"""The demo's audit sample and judging study."""

from apps.corpora.core.notes import Span
from apps.demo import judging_steps, sample_steps
from tests.factories import client_for
from tests.oversight import sampling
from tests.readers import lineups


def test_the_audit_sample_is_finished_once_and_says_who_annotated_it(team):
    team.add("annotator2", "annotator")
    corpus = sampling.clinic(team, 12, leaking=range(12))
    release = sampling.release_of(team, corpus)
    truth = {one.external_id: [Span(*span) for span in sampling.truth(one)] for one in corpus.notes.all()}
    sample = sample_steps.play(release, truth)
    assert sample_steps.play(release, truth) == sample
    assert (bool(sample.finished_at), sample.bias) == (True, "")
    assert sample.notes.filter(has_leak=True).count() == sample_steps.PATIENTS
    assert "by a script" in sample.batch.name


def test_the_judges_first_page_leads_to_the_study(team):
    judge, release, synthetic = team.add("judge", "reader"), lineups.release_of(team), lineups.synthetic_of(team)
    study = judging_steps.play(release, synthetic)
    assert judging_steps.play(release, synthetic) == study
    assert client_for(judge).get("/", follow=True).context["next_step"].url == study.readers.get().get_absolute_url()


def test_too_few_synthetic_notes_for_a_study_do_not_stop_the_demo(team):
    assert judging_steps.play(lineups.release_of(team), lineups.synthetic_of(team, notes=1)) is None
    assert not team.project.studies.exists()
