"""Each state that the evidence on a release's leaks can be in."""

from dataclasses import replace

import pytest
from scipy.stats import gamma

from apps.corpora.models import Layer
from apps.corpora.summaries import summarise_layer
from apps.oversight.core.audit_design import Goal
from apps.oversight.core.dossier import Dossier, State
from apps.oversight.core.policy import Rule, Tier, judge
from apps.oversight.evidence import gather
from apps.oversight.evidence.scene import Scene
from apps.oversight.samples.drawing import draw_sample
from apps.oversight.samples.planning import Wish
from apps.releases.core.cohort import Cohort
from apps.releases.making.measuring import gold_for, measurement_of
from apps.releases.services import start_release
from apps.releases.services.opt_outs import add_opt_outs
from apps.releases.services.starting import MEASURE, start_version
from apps.surrogates.core.policies import PRESETS
from apps.taggers.models import Tagger
from apps.taggers.services import start_evaluation, start_tagging, start_training
from tests.annotation.steps import finish, take
from tests.factories import client_for, finished, ward_notes
from tests.oversight.evidencing import count_again, drop_first_span, fixed, gold_of, release_with
from tests.releases.making import add_layer, made, release_of

ANYTHING_GOES = Tier("internal", 1, frozenset(), {key: Rule(True, 1.0) for key in ("patients_with_leak", "leak_rate")})


def assert_doubted(release, state, words, button):
    dossier = gather(release.corpus)
    for item in (dossier["patients_with_leak"], dossier["leak_rate"]):
        assert (item.state, item.action and item.action.label) == (state, button)
        assert words in " ".join((item.sentence, *item.cautions))
    assert len(judge(ANYTHING_GOES, dossier).blocking) == 2
    return dossier["patients_with_leak"]


def audit(team, release, notes):
    """Every patient, annotated as `notes` have it."""
    draw_sample(actor=team.manager, release=release, wish=Wish(Goal()), annotators=[team.annotator])
    spans = {one.id: [(span.start, span.end, span.label) for span in one.spans] for one in notes}
    while assignment := take(team, team.annotator):
        finish(team.annotator, assignment, spans[assignment.item.note.external_id])


def test_dashboard_gives_leaks_against_whole_gold_with_their_bounds_by_kind(team):
    dossier = gather(release_with(team, leaks=2).corpus)
    patients, rate = dossier["patients_with_leak"], dossier["leak_rate"]
    assert (patients.state, patients.value, patients.action) == (State.MEASURED, 0.2, None)
    assert patients.upper == pytest.approx(0.5069, abs=1e-4)
    # Two patients with a leak each, and an added one with all four: a mean of 6 and a variance of 18.
    assert (rate.value, rate.upper) == (0.05, pytest.approx(gamma.ppf(0.95, 2, scale=3) / 40))
    names = next(part for part in rate.parts if part.title == "Patient name")
    assert (names.events, names.trials, names.upper) == (2, 10, pytest.approx(gamma.ppf(0.95, 3) / 10))
    assert judge(ANYTHING_GOES, dossier).passes
    assert Dossier.from_dict(dossier.as_dict()) == dossier


def test_dashboard_shows_leaks_counted_by_the_older_method_as_stale_until_they_are_counted_again(team):
    release, client = release_with(team), client_for(team.manager)
    old = measurement_of(release)
    for added in ("version", "leak_rate_upper_bound", "upper_bounds_by_kind"):
        del old.figures[added]
    old.save()
    action = assert_doubted(release, State.STALE, "older method", "Count the leaks").action
    assert all(words in client.get(release.get_absolute_url()).text for words in ("older method", "Count them"))
    assert f'action="{action.url}"' in client.get(team.url("oversight:evidence", release.corpus_id)).text
    client.post(action.url)
    assert gather(release.corpus)["leak_rate"].state == State.MEASURED


def test_dashboard_does_not_let_leaks_be_edited_out_of_the_gold(team):
    release = release_with(team, leaks=2)
    drop_first_span(gold_of(release), "n0")
    assert_doubted(release, State.STALE, "gold has changed", "Count the leaks")
    count_again(team, release)
    assert_doubted(release, State.BIASED, "An earlier count found 2 leaks", "Draw an audit sample")


def test_dashboard_does_not_let_a_release_that_is_made_again_shed_leaks_that_were_edited_out(team):
    first = release_with(team, leaks=2)

    def again(**options):
        return made(start_release(actor=team.manager, source=first.source, layer=first.layer, **options))

    assert gather(again().corpus)["leak_rate"].state == State.MEASURED
    drop_first_span(gold_of(first), "n0")
    assert_doubted(again(), State.BIASED, "An earlier count found 2 leaks", "Draw an audit sample")
    for changed in ({"cohort": Cohort(patients=["p0", "p1", "p5"])}, {"policy": PRESETS["safe-harbor"]}):
        assert_doubted(again(**changed), State.BIASED, "An earlier count found 2 leaks", "Draw an audit sample")
    assert "found 2 leaks" in client_for(team.manager).get(again().get_absolute_url()).text
    others = again(cohort=Cohort(patients=["p1", "p5", "p6"]))
    assert gather(others.corpus)["leak_rate"].state == State.MEASURED
    better = add_layer(team, first.source, ward_notes(10), Layer.Origin.TAGGER)
    mended = made(start_release(actor=team.manager, source=first.source, layer=better))
    assert gather(mended.corpus)["leak_rate"].state == State.MEASURED
    add_opt_outs(actor=team.manager, project=team.project, patients=["p5"])
    second = made(start_version(actor=team.manager, release=first))
    assert_doubted(second, State.BIASED, "An earlier count found 2 leaks", "Draw an audit sample")


def test_dashboard_does_not_let_an_unfinished_sample_hide_a_count_that_fails(team):
    release, lenient = release_with(team, leaks=8), replace(ANYTHING_GOES, rules={"leak_rate": Rule(False, 0.1)})
    assert not judge(lenient, gather(release.corpus)).passes
    draw_sample(actor=team.manager, release=release, wish=Wish(Goal()), annotators=[team.annotator])
    assert_doubted(release, State.RUNNING, "Another result was worse", None)
    assert not judge(lenient, gather(release.corpus)).passes


def test_dashboard_shows_partial_gold_as_biased_and_as_stale_once_there_is_more(team):
    release = release_with(team, gold=ward_notes(4))
    assert_doubted(release, State.BIASED, "covers 4 of the release's 10", "Draw an audit sample")
    add_layer(team, release.source, ward_notes(10))
    assert Scene(team.project, [release.corpus]).gold_id(release) == gold_for(release).id
    assert_doubted(release, State.STALE, "newer gold", "Count the leaks")
    count_again(team, release)
    assert gather(release.corpus)["leak_rate"].state == State.MEASURED


@pytest.mark.parametrize(
    ("change", "words"), [({"suggested": True}, "from a tagger's suggestions"), ({"picked": "uncertainty"}, "unsure")]
)
def test_dashboard_shows_gold_that_a_tagger_shaped_as_biased(team, change, words):
    release = release_with(team)
    gold = gold_of(release)
    gold.entries.update(**change)
    summarise_layer(gold, None)
    gold.save()
    assert_doubted(release, State.BIASED, words, "Draw an audit sample")


def test_dashboard_shows_notes_with_no_patient_as_biased(team):
    release = release_with(team, notes=[replace(one, patient=None) for one in ward_notes(4)])
    assert_doubted(release, State.BIASED, "name no patient", "Draw an audit sample")


def test_dashboard_never_scores_a_release_on_the_spans_that_made_it(team):
    corpus = team.corpus([replace(one, spans=None) for one in ward_notes(4)])
    add_layer(team, corpus, ward_notes(3))
    release = release_of(team, corpus)
    assert_doubted(release, State.MISSING, "made from cannot show", "Draw an audit sample")
    add_layer(team, corpus, ward_notes(4))  # The next version of the same gold.
    count_again(team, release)
    assert_doubted(release, State.BIASED, "made from these same spans", "Draw an audit sample")


def test_dashboard_knows_what_the_tagger_learnt_from_even_through_its_layer(team):
    corpus = team.corpus(ward_notes(6))
    quick = {"engine": "crf", "settings": {"folds": 0, "iterations": 5, "defence": "off"}}
    finished(start_training(actor=team.manager, project=team.project, layers=[corpus.layers.get()], **quick))
    tagger = Tagger.objects.get()
    finished(start_tagging(actor=team.manager, corpus=corpus, tagger=tagger))
    for spans in ({"tagger": tagger}, {"layer": corpus.layers.get(origin=Layer.Origin.TAGGER)}):
        release = made(start_release(actor=team.manager, source=corpus, **spans))
        assert_doubted(release, State.BIASED, "trained on 6 of these 6", "Draw an audit sample")

    other = team.corpus(ward_notes(4, 20))
    release = made(start_release(actor=team.manager, source=other, tagger=tagger))
    assert gather(release.corpus)["leak_rate"].state == State.MEASURED
    Tagger.objects.update(trained_elsewhere=True, origin=Tagger.Origin.IMPORTED)
    assert_doubted(release, State.BIASED, "trained elsewhere", "Draw an audit sample")

    finished(start_evaluation(actor=team.manager, gold=other.layers.get(), tagger=tagger))
    unlabelled = team.corpus([replace(one, spans=None) for one in ward_notes(3, 40)])
    release = made(start_release(actor=team.manager, source=unlabelled, tagger=tagger))
    assert "evaluations" in assert_doubted(release, State.OTHER_DATA, "on other notes", "Draw an audit sample").link


def test_dashboard_shows_a_version_that_was_fixed_from_its_gold_as_biased_and_warns_of_the_old_one(team):
    first = release_with(team, leaks=1)
    second = fixed(team, first, "Orla Vennick")
    item = assert_doubted(second, State.BIASED, "fixes, made with the gold's leaks in view", "Draw an audit sample")
    assert (item.value, len(item.others)) == (0, 1)
    assert "Another result was worse (from other data)" in item.cautions[-1]
    add_opt_outs(actor=team.manager, project=team.project, patients=["p5"])
    warnings = " ".join(gather(first.corpus).warnings)
    assert all(words in warnings for words in ("newer version", "marked real identifiers", "opted out"))


def test_dashboard_warns_that_a_leak_shows_at_once_beside_placeholders(team):
    hidden, redacted = release_with(team, leaks=0), release_with(team, leaks=0, policy=PRESETS["redaction"])
    assert gather(hidden.corpus).warnings == ()
    assert "shows at once" in gather(redacted.corpus).warnings[0]


def test_dashboard_shows_a_count_that_is_under_way(team):
    release = release_with(team, gold=False)
    team.project.jobs.create(created_by=team.manager, kind=MEASURE, arguments={"release": str(release.id)})
    assert_doubted(release, State.RUNNING, "being measured", None)


def test_dashboard_takes_an_audit_sample_where_there_is_no_gold(team):
    release = release_with(team, leaks=1, notes=ward_notes(4), gold=False)
    assert_doubted(release, State.MISSING, "Nobody has counted", "Draw an audit sample")
    audit(team, release, ward_notes(4))
    item = gather(release.corpus)["patients_with_leak"]
    assert (item.state, item.value, item.link) == (State.MEASURED, 0.25, team.url("oversight:audit", release.id))


def test_dashboard_does_not_let_a_careless_audit_bury_leaks_that_gold_has_shown(team):
    notes = ward_notes(4)
    release = release_with(team, leaks=2, notes=notes, gold=notes[:2])
    audit(team, release, [replace(one, spans=one.spans[1:]) for one in notes])
    item = gather(release.corpus)["patients_with_leak"]
    assert (item.state, item.value) == (State.BIASED, 1)
    assert "Another result looks better" in item.cautions[-1]
