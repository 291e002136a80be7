"""What the rules tag only when they are asked to."""

import pytest

from apps.corpora.core.notes import Note
from apps.taggers.core import store
from apps.taggers.core.engines import rule_tagger
from apps.taggers.core.pipeline import tag_patient
from apps.taggers.core.site_rules import SiteRules
from tests.taggers.core.samples import marked, markup_of


def tagged(markup, **options):
    return markup_of(tag_patient(rule_tagger(**options), [Note("n", marked(markup).text)])[0])


@pytest.mark.parametrize(
    "markup",
    [
        "A [45|AGE]-year-old man, his [6|AGE] month old son and a [forty-two|AGE] year old.",
        "[67|AGE] yo F, [8|AGE]y/o, age: [33|AGE], aged [2.5|AGE].",
        "[54|AGE]M with gout. Mother died at [71|AGE]. She is [80|AGE] and in her late [seventies|AGE].",
    ],
)
def test_ages_under_90_are_tagged_only_on_request(markup):
    assert tagged(markup, every_age=True) == markup
    assert tagged(markup, bare_years=True) == marked(markup).text


def test_bare_years_are_tagged_only_on_request():
    markup = "MI in [1998|DATE], CABG [2004|DATE]; smoked from [1970|DATE] to [1985|DATE], and in the [1990s|DATE]."
    assert tagged(markup, bare_years=True) == markup
    assert tagged(markup, every_age=True) == marked(markup).text


def test_quantities_are_neither_ages_nor_years():
    text = (
        "He is 2 years out from surgery, and she is 5 feet tall. Placed a 16F with a balloon. Pain for 3 years. "
        "Given 2000 mg at 1930. CK 1985, BNP of 2010, 1:2000 epinephrine, 1950 cc out."
    )
    assert tagged(text, every_age=True, bare_years=True) == text


def test_a_sites_rules_and_what_was_asked_for_are_stored(tmp_path):
    store.save(rule_tagger(site=SiteRules(terms={"LOCATION": ("west wing",)}), every_age=True), tmp_path)
    note = marked("a [45|AGE]-year-old in the [west wing|LOCATION] since 2019")
    assert store.load(tmp_path).find(note.text).spans == note.spans
