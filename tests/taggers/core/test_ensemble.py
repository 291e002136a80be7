from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.coverage import covered
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import BUILTIN
from apps.taggers.core import store
from apps.taggers.core.budget import BudgetError
from apps.taggers.core.engines import adjust_rules, check_settings, ensemble_of, learns, rule_tagger, train
from apps.taggers.core.ensemble.combining import combine
from apps.taggers.core.ensemble.members import member_settings
from apps.taggers.core.findings import Findings
from apps.taggers.core.pipeline import budget_point, tag_patient
from apps.taggers.core.site_rules import SiteRules
from tests.taggers.core.samples import invented_notes, marked, markup_of


def combined(how, *markups):
    notes = [marked(markup) for markup in markups]
    findings = combine(notes[0].text, [Findings(note.spans) for note in notes], how)
    return markup_of(Note("n", notes[0].text, spans=findings.spans))


def test_a_vote_takes_what_most_tag_and_a_union_what_any_does():
    readings = "[Ana|A] has [gout|B]", "[Ana|B] has gout", "[Ana|B] has gout"
    assert combined("vote", *readings) == "[Ana|B] has gout"
    assert combined("union", *readings) == "[Ana|B] has [gout|B]"


def test_a_name_is_tagged_though_no_two_members_agree_on_its_edges():
    assert combined("vote", "[Ana Eva|A] Lee", "Ana [Eva Lee|B]", "[Ana Eva Lee|C]") == "[Ana Eva Lee|C]"


def test_a_union_keeps_the_rest_of_a_span_that_lost():
    assert combined("union", "[Ana|A] Eva Lee", "[Ana|A] Eva Lee", "[Ana Eva Lee|B]") == "[Ana|A] [Eva Lee|B]"


def test_what_was_outvoted_is_left_to_the_dial():
    readings = [Findings((Span(0, 3, "A", 0.8),)), Findings((), (Span(0, 3, "B", 0.3),)), Findings(())]
    findings = combine("Ana", readings, "vote")
    assert findings == Findings((), (Span(0, 3, "A"),))
    assert findings.doubts[0].score == pytest.approx((0.9 + 0.3) / 3)


@st.composite
def readings(draw):
    edges = sorted(draw(st.sets(st.integers(0, 12), max_size=8)))
    spans = [Span(*pair, draw(st.sampled_from("AB-?")), draw(st.floats(0.001, 1))) for pair in pairwise(edges)]
    return Findings(tuple(s for s in spans if s.label in "AB"), tuple(s for s in spans if s.label == "?"))


@given(st.lists(readings(), min_size=2, max_size=5), st.sampled_from(["vote", "union"]))
def test_exactly_the_letters_with_enough_votes_are_tagged(members, how):
    text = "abc de-fg hi"
    findings = combine(text, members, how)
    assert all(a.end <= b.start for a, b in pairwise(sorted([*findings.spans, *findings.doubts])))
    assert all(0 < span.score <= 1 for span in (*findings.spans, *findings.doubts))
    masks, tagged = [covered(text, member.spans) for member in members], covered(text, findings.spans)
    for at in (at for at, letter in enumerate(text) if letter.isalpha()):
        assert tagged[at] == (sum(mask[at] for mask in masks) >= (1 if how == "union" else len(members) / 2))


def test_a_trained_ensemble_keeps_a_budget_and_is_stored_with_its_members(tmp_path):
    settings = {
        "members": "neural-crf, rules",
        "combine": "union",
        "member_settings": "neural-crf.epochs=2",
        "folds": 2,
    }
    site = SiteRules(terms={"NAME": ("zed",)})
    store.save(train(invented_notes(24), engine="ensemble", settings=settings, site=site), tmp_path)
    tagger = store.load(tmp_path)
    assert tagger.members[0].learnt.settings["epochs"] == 2
    assert budget_point(tagger, 0.5).threshold == 1
    assert {"zed", "a@b.org"} <= {
        "ask zed at a@b.org"[s.start : s.end] for s in tagger.find("ask zed at a@b.org").spans
    }
    assert adjust_rules(tagger, every_age=True)
    assert (tagger.members[1].every_age, tagger.members[1].site) == (True, site)


def test_taggers_that_are_already_trained_join_under_the_first_ones_labels(crf, tmp_path):
    spanish_labels = rule_tagger("en", BUILTIN["meddocan"])
    store.save(ensemble_of([crf, ensemble_of([spanish_labels, spanish_labels])], "union"), tmp_path)
    tagger, note = store.load(tmp_path), marked("write to [a@b.org|EMAIL]")
    assert tagger.find(note.text).spans == note.spans
    with pytest.raises(BudgetError):
        tag_patient(tagger, [note], max_leak_rate=0.5)


def test_what_cannot_be_joined_says_why(rules):
    with pytest.raises(ClinSynthError, match="two taggers or more"):
        ensemble_of([rules])
    with pytest.raises(ClinSynthError, match="one language"):
        ensemble_of([rules, rule_tagger("es")])
    with pytest.raises(ClinSynthError, match="by vote or by union"):
        ensemble_of([rules, rules], "mean")


def test_rules_and_a_ready_classifier_need_no_notes():
    given = {"members": "rules,transformer", "member_settings": "transformer.epochs=0,transformer.label_map=A=B,C=O"}
    assert not learns("ensemble", given)
    assert learns("ensemble", {"members": "rules,transformer"})
    assert member_settings(check_settings("ensemble", given))["transformer"]["label_map"] == ["A=B", "C=O"]


@pytest.mark.parametrize("item", ["epochs=1", "bilstm.epochs=1", "crf.l1=x", "crf.l3=1", "transformer.base-model=/x"])
def test_a_members_bad_setting_is_refused(item):
    with pytest.raises(ClinSynthError) as caught:
        check_settings("ensemble", {"members": ["crf", "transformer"], "member_settings": item})
    assert caught.value.name == "member_settings"
