"""Tiers, what evidence meets them, and what contradicts a legal basis."""

import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.base.core.errors import ClinSynthError
from apps.exports.services import Content
from apps.oversight.approvals.policies import tier_of
from apps.oversight.core.bases import Basis, contradictions, doubts
from apps.oversight.core.dossier import MEASURES, RELEASED, SYNTHETIC, Dossier, Item, State
from apps.oversight.core.policy import CONTENTS, DEFAULT_TIERS, Outcome, Rule, Tier, Verdict, judge
from apps.surrogates.core.policies import PRESETS, Policy
from tests.factories import api_for, client_for, ward_notes
from tests.oversight.approving import approved


def finding(item, rule):
    tier = Tier("partner", 30, frozenset(), {item.key: rule})
    (found,) = judge(tier, Dossier(item.measure.origin, (item,))).findings
    return found


def test_a_limit_is_held_against_the_bound_and_not_the_estimate():
    item = Item.of("leak_rate", State.MEASURED, value=0.004, upper=0.0256)
    assert finding(item, Rule(True, 0.0256)).outcome == Outcome.MET
    failed = finding(item, Rule(True, 0.02))
    assert (failed.outcome, failed.blocks) == (Outcome.FAILED, True)
    assert "could be as high as 2.56%; the policy allows at most 2%" in failed.sentence
    useful = Item.of("utility", State.MEASURED, value=0.7, lower=0.55, upper=0.8)
    assert [finding(useful, Rule(True, limit)).outcome for limit in (0.5, 0.6)] == [Outcome.MET, Outcome.FAILED]


@given(
    key=st.sampled_from(sorted(MEASURES)),
    state=st.sampled_from([one for one in State if one != State.NOT_APPLICABLE]),
    figure=st.none() | st.floats(0, 1),
    adverse=st.booleans(),
    rule=st.builds(Rule, st.booleans(), st.none() | st.floats(0, 1)),
)
def test_missing_stale_biased_or_other_evidence_is_never_a_pass(key, state, figure, adverse, rule):
    found = finding(Item.of(key, state, value=figure, adverse=adverse), rule)
    if state != State.MEASURED or figure is None or adverse:
        assert found.outcome != Outcome.MET
        assert found.blocks or not (rule.required or adverse)


def test_doubtful_evidence_that_is_already_over_the_limit_blocks_even_where_it_is_optional():
    assert finding(Item.of("linkage", State.STALE, upper=0.3), Rule(False, 0.05)).blocks
    assert not finding(Item.of("linkage", State.STALE, upper=0.01), Rule(False, 0.05)).blocks
    assert finding(Item.of("linkage", State.MEASURED, upper=math.nan), Rule(False, 0.05)).blocks


@pytest.mark.parametrize("origin", [RELEASED, SYNTHETIC])
@pytest.mark.parametrize("key", ["partner", "public"])
def test_nothing_goes_outside_on_no_evidence_by_default(origin, key):
    verdict = judge(DEFAULT_TIERS[key], Dossier(origin, ()))
    assert not verdict.passes
    assert {MEASURES[one.key].origin for one in verdict.findings} == {origin}
    assert Verdict.from_dict(verdict.as_dict()) == verdict


def test_harm_that_a_tier_does_not_weigh_is_still_said():
    attack = Item.of("parrot", State.MEASURED, value=0.9, adverse=True, sentence="The attack works.")
    assert "The attack works." in judge(DEFAULT_TIERS["internal"], Dossier(RELEASED, (attack,))).cautions[0]


def test_every_kind_of_content_about_patients_can_be_asked_for():
    assert set(CONTENTS) == {one for one in Content if one.is_about_patients}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"term_days": 0}, "term of access"),
        ({"contents": frozenset({"key"})}, "never be made public"),
        ({"rules": {"leak_rate": Rule(True, 2)}}, "from 0 to 100%"),
        ({"rules": {"epsilon": Rule(True, math.nan)}}, "0 or more"),
        ({"rules": {"leaks": Rule(True)}}, "nothing called leaks"),
    ],
)
def test_a_tier_that_makes_no_sense_is_refused(change, cause):
    with pytest.raises(ClinSynthError, match=cause):
        replace(DEFAULT_TIERS["public"], **change)


@pytest.mark.parametrize(
    ("basis", "change", "cause"),
    [
        ("safe-harbor", {"actions": {"date": "surrogate"}}, "dates are shifted"),
        ("safe-harbor", {"actions": {"date": "keep"}}, "full dates"),
        ("safe-harbor", {"fold_ages": False}, "ages over 89"),
        ("safe-harbor", {"fold_ages": False, "actions": {"age": "mask"}}, "years of birth"),
        ("safe-harbor", {"actions": {"postal_code": "keep"}}, "whole ZIP codes"),
        ("safe-harbor", {"actions": {"city": "keep"}}, "removes: city"),
        ("safe-harbor", {"random_ids": False}, "derived from the key"),
        ("limited-data-set", {"actions": {"phone": "keep", "street": "keep"}}, "keeps: street, phone"),
    ],
)
def test_one_change_to_a_preset_contradicts_its_basis(basis, change, cause):
    assert contradictions(Basis(basis), PRESETS[basis]) == []
    (found,) = contradictions(Basis(basis), Policy.from_dict({"base": basis, **change}))
    assert cause in found


def test_what_a_policy_leaves_open_is_left_to_the_officer():
    assert doubts(Basis.SAFE_HARBOR, PRESETS["safe-harbor"]) == []
    assert len(doubts(Basis.SAFE_HARBOR, PRESETS["safe-harbor"], study_ids=1, meta_fields=1)) == 2


def test_an_officer_edits_a_tier_and_its_history_says_what_changed(team):
    officer, url = client_for(team.officer), team.url("oversight:tier", "partner")
    earlier = approved(team, team.corpus(ward_notes(1)), tier="partner")
    assert "starting points, not law" in officer.get(team.url("oversight:policy")).text
    form = officer.get(url).context["form"]
    typed = {one.name: one.value() for one in form if one.value() is not None}
    typed |= {"limit-leak_rate": "0.7", "use-linkage": "required", "term_days": 90, "reason": "The <b>board</b> met."}
    assert officer.post(url, typed).status_code == 302

    tier = tier_of(team.project, "partner")
    changed = {"leak_rate": Rule(True, 0.007), "linkage": Rule(True, 0.05)}
    assert tier == replace(DEFAULT_TIERS["partner"], term_days=90, rules=DEFAULT_TIERS["partner"].rules | changed)
    page = client_for(team.manager).get(team.url("oversight:policy")).text
    assert "Leak rate: was required, at most 2%; is now required, at most 0.7%." in page
    assert "The &lt;b&gt;board&lt;/b&gt; met." in page
    earlier.refresh_from_db()
    assert earlier.verdict.tier.term_days == 180
    assert "since you opened it" in officer.post(url, typed | {"term_days": 60}).text


def test_the_api_edits_a_tier_too(team):
    api, url = api_for(team.officer), team.url("api:tier", "public")
    tier = api.get(team.url("api:tiers")).json()[-1]
    assert (tier["number"], "not law" in tier["caution"]) == (0, True)
    saved = api.put(url, tier | {"term_days": 7, "reason": "A week is enough."}).json()
    assert (saved["term_days"], saved["number"], saved["caution"]) == (7, 1, "")
    assert "nothing was changed" in api.put(url, saved | {"reason": "Again."}).json()["detail"]
    (change,) = api.get(team.url("api:tier-changes")).json()["results"]
    assert change["changes"] == ["Term of access: from 30 to 7 days."]
    assert api.put(team.url("api:tier", "friends"), tier).status_code == 404
