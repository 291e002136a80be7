import json
import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.base.core.errors import InputError
from apps.corpora.core.coverage import covered
from apps.taggers.core.findings import Findings
from apps.taggers.core.site_patterns import LONGEST_MATCH, Pattern
from apps.taggers.core.site_rules import SiteRules, load_site_rules
from tests.factories import note


def tagged(marked, **rules):
    """What is tagged once the rules have been applied to the finds that are marked."""
    one = note("n", marked)
    spans = SiteRules.from_dict(rules).apply(one.text, Findings(one.spans)).spans
    return [(one.text[span.start : span.end], span.label) for span in spans]


def test_a_term_matches_whole_words_in_any_case_and_with_any_accents():
    text = "At PEÑA  ward, pena\nWard and McKay, not penal ward or Mckayla."
    assert [found for found, _ in tagged(text, terms={"X": ["Peña Ward", "mckay"]})] == [
        "PEÑA  ward",
        "pena\nWard",
        "McKay",
    ]


def test_the_allow_list_spares_only_what_it_covers_and_never_a_name_after_a_title():
    marked = "[Tull](N) score. Mr. [Tull](N) score. [Ada Tull](N) score. [Tull](N) left."
    assert [found for found, _ in tagged(marked, allowed=["tull score"])] == ["Tull", "Ada Tull", "Tull"]


def test_the_sites_own_finds_win_and_leave_the_rest_of_a_find_tagged():
    rules = {"terms": {"WARD": ["Holt"]}, "patterns": {"ID": [r"no\. (?P<tag>\d+)"]}, "allowed": ["Holt"]}
    assert tagged("😀é [Ada Holt](N), no. 12", **rules) == [("Ada", "N"), ("Holt", "WARD"), ("12", "ID")]


@given(st.text("ab1é😀 \ud800", max_size=12), st.integers(0, 3 * LONGEST_MATCH))
def test_a_pattern_finds_what_pythons_would_wherever_the_windows_fall(piece, padding):
    text = "é" * padding + (piece + "-") * 40
    for source in ("a+1", r"[é😀]b", "b[^ -]{1,3}"):
        assert list(Pattern(source).matches(text)) == [match.span() for match in re.finditer(source, text)]


@pytest.mark.parametrize("source", ["(a+)+b", "(a|aa)+$x", "a*b|a"])
def test_no_pattern_reads_more_than_a_window_for_each_match(source):
    pattern, read = Pattern(source), []
    compiled = pattern._compiled

    class Watched:
        def search(self, data, start, stop):
            read.append(stop - start)
            return compiled.search(data, start, stop)

    pattern._compiled = Watched()
    matches = len(list(pattern.matches("a" * 5000)))
    assert max(read) <= 2 * LONGEST_MATCH
    assert len(read) <= matches + 5000 / LONGEST_MATCH


def test_a_match_longer_than_a_window_is_still_covered():
    one = SiteRules(patterns={"X": (r"\d+",)}).apply("7" * 3000, Findings(()))
    assert all(covered("7" * 3000, one.spans))


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ([], "site rules are an object"),
        ({"version": 2}, "upgrade"),
        ({"terms": {"X": "Zebedee"}}, "must be a list"),
        ({"terms": {"X": ["Zebedee", "?!"]}}, "term 2 for X has no letter"),
        ({"patterns": {"X": ["(Zebedee"]}}, "pattern 1 for X is not a valid pattern: missing"),
        ({"patterns": {"X": ["(?<=Zebedee)a"]}}, "cannot look ahead or behind"),
        ({"patterns": {"X": ["(Zebedee)?"]}}, "where there is no text"),
    ],
)
def test_a_refusal_names_the_place_and_quotes_no_term(tmp_path, rules, reason):
    (tmp_path / "site.json").write_text(json.dumps(rules))
    with pytest.raises(InputError, match=reason) as refusal:
        load_site_rules(tmp_path / "site.json")
    assert "Zebedee" not in str(refusal.value)


def test_rules_survive_a_file_and_a_worker_process(tmp_path):
    rules = SiteRules({"X": ("Peña",)}, {"Y": (r"\d+",)}, ("Foley",))
    rules.finds_in("Peña 12")
    (tmp_path / "site.json").write_text(json.dumps(rules.as_dict()), encoding="utf-8-sig")
    assert load_site_rules(tmp_path / "site.json") == pickle.loads(pickle.dumps(rules)) == rules
