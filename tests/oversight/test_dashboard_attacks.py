"""What readers and machines found, and that no later result buries it."""

from dataclasses import replace

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from apps.oversight.core.dossier import Item, State
from apps.oversight.core.policy import DEFAULT_TIERS, Outcome, judge
from apps.oversight.core.weighing import Result, weigh
from apps.oversight.evidence import gather
from apps.readers.models import Phase, Reading, Study
from apps.readers.reports.results import Results
from apps.readers.reports.summaries import risks_of
from apps.readers.services.studies import delete_study
from apps.releases.core.cohort import Cohort
from apps.releases.services import start_release
from apps.releases.services.opt_outs import add_opt_outs
from apps.releases.services.starting import start_version
from apps.surrogates.core.policies import PRESETS
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.rule_sets import save_site_rules
from tests.factories import client_for, note, ward_notes
from tests.oversight.evidencing import drop_first_span, fixed, gold_of, linkage, parrot, release_with
from tests.readers.studies import Person, leaky_release, study_of
from tests.releases.making import list_patient, made


def test_dashboard_offers_each_attack_that_is_missing(team):
    release, client = release_with(team), client_for(team.manager)
    ungilded = gather(release_with(team, gold=False).corpus)
    for key in ("readers", "parrot", "linkage"):
        item = gather(release.corpus)[key]
        assert (item.state, item.figure) == (State.MISSING, None)
        assert client.get(item.action.url).status_code == client.get(ungilded[key].action.url).status_code == 200
    assert ungilded["parrot"].action.label == "Annotate some of the originals"


def test_dashboard_keeps_a_parrot_that_worked_above_later_ones_that_failed(team):
    release = release_with(team)
    weak = parrot(release, exposed=2, wrong=100)
    item = gather(release.corpus)["parrot"]
    assert (item.state, item.adverse, item.value) == (State.MEASURED, False, pytest.approx(2 / 102))
    assert item.figure == weak.summary["numbers"]["precision"]["high"]

    strong = parrot(release, exposed=30, wrong=10)
    drop_first_span(gold_of(release), "n9")  # Which makes both stale, and changes nothing that was released.
    parrot(release, exposed=1, wrong=100)
    item = gather(release.corpus)["parrot"]
    assert (item.state, item.adverse, item.value) == (State.STALE, True, 0.75)
    assert (item.link, len(item.others)) == (strong.get_absolute_url(), 2)


def test_dashboard_does_not_pass_a_parrot_that_might_work_nor_bury_it(team):
    release = release_with(team)

    def finding():
        verdict = judge(DEFAULT_TIERS["partner"], gather(release.corpus))
        return next((one.outcome, one.blocks) for one in verdict.findings if one.key == "parrot")

    parrot(release, exposed=2, wrong=100)
    assert finding() == (Outcome.MET, False)
    assert parrot(release, exposed=10, wrong=65).verdict == "unclear"
    assert finding() == (Outcome.UNKNOWN, True)
    assert parrot(release, exposed=2, wrong=0).verdict == "failed"  # Its precision is higher, and it finds too few.
    assert finding() == (Outcome.UNKNOWN, True)


def test_dashboard_does_not_let_a_release_shed_a_parrot_by_being_made_again(team):
    first = release_with(team)
    parrot(first, exposed=30, wrong=10)
    again = made(start_release(actor=team.manager, source=first.source, layer=first.layer))
    assert "another release of the same notes" in gather(again.corpus)["parrot"].cautions[0]
    parrot(again, exposed=1, wrong=100)
    assert [gather(one.corpus)["parrot"].state for one in (first, again)] == [State.MEASURED, State.BIASED]


def test_dashboard_shows_a_parrot_on_part_of_a_release_as_biased(team):
    release = release_with(team)
    parrot(release, exposed=1, wrong=100, cautions=["Gold covers 4 of the release's 10 notes."])
    assert gather(release.corpus)["parrot"].state == State.BIASED


def test_dashboard_gives_the_highest_chance_of_linkage_whatever_came_later(team):
    release = release_with(team)
    linkage(release, 0.04)
    linkage(release, 0.001, attributes=["sex"])
    item = gather(release.corpus)["linkage"]
    assert (item.state, item.value, item.figure) == (State.MEASURED, 0.04, 0.06)

    list_patient(team, "p1", names=["Tamsin Weller"])
    linkage(release, 0.001, attributes=["sex"])
    item = gather(release.corpus)["linkage"]
    assert (item.state, item.value) == (State.STALE, 0.04)
    linkage(release, 0.035)
    item = gather(release.corpus)["linkage"]
    assert (item.state, item.value) == (State.MEASURED, 0.035)
    assert "Another result was worse (stale)" in item.cautions[-1]


def test_dashboard_shows_an_earlier_versions_attack_as_other_data_and_a_weaker_one_as_biased(team):
    first = release_with(team)
    linkage(first, 0.04)
    second = fixed(team, first, "Orla Vennick")
    item = gather(second.corpus)["linkage"]
    assert (item.state, item.value, item.action.label) == (State.OTHER_DATA, 0.04, "Run the linkage attack")
    linkage(second, 0.001, attributes=["sex"])
    item = gather(second.corpus)["linkage"]
    assert item.state == State.BIASED
    assert "“area”" in item.cautions[0]


def test_dashboard_bounds_readers_by_the_kind_that_is_least_sure(team):
    release = leaky_release(team)
    Person(team, study_of(team, release)).begin().hand_in()
    item = gather(release.corpus)["readers"]
    # Nothing was found of two separate leaks of patients' names, nor of the one of a clinician's.
    assert [part.upper for part in item.parts] == pytest.approx([1 - 0.05**0.5, 0.95])
    assert (item.value, item.upper) == (0, pytest.approx(0.95))


def test_dashboard_follows_a_reader_study_from_its_start_to_its_deletion(team):
    release = leaky_release(team)

    def readers():
        return gather(release.corpus)["readers"]

    study = study_of(team, release)
    assert (readers().state, readers().figure) == (State.RUNNING, None)
    person = Person(team, study).begin().mark("patient_name", right=2, wrong=1).hand_in()
    assert (readers().state, readers().value) == (State.RUNNING, pytest.approx(2 / 3))

    # A second stage that is worse than the first takes nothing back.
    for line in person.api.get(person.url("api:reading-notes")).json():
        person.change(line["number"], remove=line["marks"]) if line["marks"] else None
    person.mark("patient_name", wrong=3).mark("clinician_name", wrong=1).hand_in()
    worst = max(risk.worst.score.recall for risk in risks_of(Results(study, 1)) if risk.worst)
    assert (readers().state, readers().value, readers().adverse) == (State.MEASURED, worst, True)
    assert [(part.title, part.events, part.trials) for part in readers().parts] == [
        ("Patient name", 2, 3),
        ("Clinician name", 0, 1),
    ]

    study.readers.update(seen=["annotator"])
    assert readers().state == State.BIASED
    study.readers.update(seen=[])
    study.corpora.update(release=None)  # As a study of candidates has it.
    assert (readers().state, readers().action.label) == (State.OTHER_DATA, "Set up a reader study")

    delete_study(actor=team.manager, study=study)
    assert "was deleted" in readers().cautions[0]
    Person(team, study_of(team, release)).begin().finish()
    assert readers().state == State.BIASED


def test_dashboard_keeps_what_a_reader_found_in_a_study_that_was_left_unfinished(team):
    release = leaky_release(team)
    dropped = study_of(team, release)
    Person(team, dropped).begin().mark("patient_name", right=3).hand_in()
    Person(team, study_of(team, release)).begin().reader.study.readers.update(phase=Phase.DONE)
    item = gather(release.corpus)["readers"]
    assert (item.state, item.value, item.adverse) == (State.RUNNING, 1, True)

    Study.objects.filter(id=dropped.id).update(closed_at=timezone.now())
    item = gather(release.corpus)["readers"]
    assert (item.state, item.adverse, item.action.label) == (State.BIASED, True, "Set up a reader study")


def test_dashboard_carries_harm_into_a_version_that_fixed_nothing(team):
    first = leaky_release(team)
    Person(team, study_of(team, first)).begin().finish()
    attacked = release_with(team, notes=ward_notes(10, 20))
    parrot(attacked, exposed=30, wrong=10)
    add_opt_outs(actor=team.manager, project=team.project, patients=["p1", "p25"])
    read, parroted = (made(start_version(actor=team.manager, release=one)) for one in (first, attacked))
    parrot(parroted, exposed=1, wrong=100)
    for release, key in ((read, "readers"), (parroted, "parrot")):
        verdict = judge(DEFAULT_TIERS["partner"], gather(release.corpus))
        assert [one.outcome for one in verdict.findings if one.key == key] == [Outcome.FAILED]
    assert not gather(fixed(team, read, "Zebedee").corpus)["readers"].adverse


@pytest.mark.parametrize("stored", [True, False])
def test_dashboard_carries_readers_harm_into_a_release_that_is_made_again(team, stored):
    first = leaky_release(team)

    def again(**options):
        return made(start_release(actor=team.manager, source=first.source, layer=first.layer, **options))

    Person(team, study_of(team, first)).begin().hand_in()
    assert gather(again().corpus)["readers"].state == State.MISSING
    Person(team, study_of(team, first)).begin().mark("patient_name", right=2, wrong=1).hand_in()
    assert sorted(Reading.objects.values_list("best_recall", flat=True)) == pytest.approx([0, 2 / 3])
    if not stored:  # As the studies of an earlier release of ClinSynth have it.
        Reading.objects.update(best_recall=None)

    twin = again(cohort=Cohort(patients=["a", "b"]), policy=PRESETS["safe-harbor"])
    item = gather(twin.corpus)["readers"]
    assert (item.state, item.adverse, item.value) == (State.OTHER_DATA, True, pytest.approx(2 / 3))
    verdict = judge(DEFAULT_TIERS["partner"], gather(twin.corpus))
    assert [one.outcome for one in verdict.findings if one.key == "readers"] == [Outcome.FAILED]
    assert not gather(fixed(team, twin, "Zebedee").corpus)["readers"].adverse


def test_dashboard_lets_new_site_rules_or_other_patients_shed_readers_harm(team):
    missed = note("m", "Seen on [03/14/2021](DATE), and [quarrie](PATIENT) is well.", "m")
    corpus = team.corpus([missed, *ward_notes(6)])

    def released(*patients):
        return made(start_release(actor=team.manager, source=corpus, cohort=Cohort(patients=list(patients))))

    Person(team, study_of(team, released("m", "p0"))).begin().mark("patient_name", right=1).hand_in()
    assert gather(released("m").corpus)["readers"].adverse
    assert gather(released("p1").corpus)["readers"].state == State.MISSING
    save_site_rules(actor=team.manager, project=team.project, rules=SiteRules({"PATIENT": ("quarrie",)}))
    item = gather(released("m").corpus)["readers"]
    assert (item.state, item.adverse, item.value) == (State.OTHER_DATA, False, 1)


def test_dashboard_does_not_let_a_release_shed_a_linkage_attack_by_being_made_again(team):
    first = release_with(team)
    linkage(first, 0.06)
    again = made(start_release(actor=team.manager, source=first.source, layer=first.layer))
    verdict = judge(DEFAULT_TIERS["partner"], dossier := gather(again.corpus))
    assert (dossier["linkage"].state, dossier["linkage"].value) == (State.OTHER_DATA, 0.06)
    assert [one.blocks for one in verdict.findings if one.key == "linkage"] == [True]

    linkage(again, 0.001, attributes=["sex"])
    item = gather(again.corpus)["linkage"]
    assert (item.state, "“area”" in item.cautions[0]) == (State.BIASED, True)
    linkage(again, 0.05, attributes=["sex", "area", "year"])
    assert [gather(one.corpus)["linkage"].state for one in (first, again)] == [State.MEASURED] * 2


results = st.builds(
    lambda state, value, spread, adverse, decides: Result(
        Item.of("linkage", state, value=value, upper=value + spread, adverse=adverse, link="/"), value, decides
    ),
    st.sampled_from([State.MEASURED, State.BIASED, State.STALE, State.RUNNING, State.OTHER_DATA]),
    st.floats(0, 0.5),
    st.floats(0, 0.5),
    st.booleans(),
    st.booleans(),
)


@given(st.lists(results, min_size=1, max_size=5))
def test_dashboard_never_passes_a_figure_that_any_result_on_the_same_data_exceeds(some):
    item, own = weigh(some), [one for one in some if one.item.state != State.OTHER_DATA]
    assert len(item.others) == len(some) - 1
    if item.state == State.MEASURED and not item.adverse:
        assert not any(one.item.adverse for one in own)
        assert all(one.proven <= item.figure for one in own)
        assert all(one.item.figure <= item.figure for one in own if one.item.state == State.MEASURED)
    if not any(one.item.state == State.MEASURED for one in some):
        assert item.state != State.MEASURED


def test_dashboard_lets_no_other_result_stand_in_for_an_audit_that_is_under_way():
    good = Item.of("leak_rate", State.MEASURED, value=0.0, upper=0.01, link="/gold")
    running = Result(replace(good, state=State.RUNNING, value=None, upper=None), decides=True)
    assert weigh([Result(good, 0.0), running]).state == State.RUNNING
