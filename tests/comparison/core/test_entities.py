import random
from dataclasses import replace

import pytest

from apps.comparison.core.groups import measure
from apps.corpora.core.notes import Span
from tests.comparison.core.notes import compared, figures, make_notes


def dated(side, *, gold=False, written="{}/{}/2021", label="DATE"):
    rng, notes = random.Random(side), []
    for note in make_notes(side, 24, sentences=(2, 2)):
        day = written.format(rng.randint(1, 12), rng.randint(1, 28))
        spans = (Span(8, 8 + len(day), label),) if gold else None
        notes.append(replace(note, text=f"Seen on {day}. {note.text}", spans=spans))
    return notes


def test_kinds_and_counts_are_set_against_real_ones():
    result = measure("entities", compared(dated("s", written="ward{}@example{}.org"), dated("r"), dated("h")))
    assert {row[0]: row[1:4] for row in result.tables[0].rows} == {"Date": (24, 0, 24), "Email": (0, 24, 0)}
    assert (result.figure("entity_mix").value, result.figure("entity_mix").ceiling) == (0, 1)
    assert result.figure("entities").value == pytest.approx(1000 / 17, rel=0.1)


def test_notes_with_no_entities_have_a_rate_but_no_mix():
    found = figures("entities", compared(make_notes("s", 24), dated("r"), dated("h")))
    assert found["entities"].value == 0
    assert found["entity_mix"].reason == "the tagger finds nothing in the synthetic notes"


def test_a_tagger_learns_from_what_the_rules_find_in_synthetic_notes_under_any_labels():
    found = figures("tagger", compared(dated("s"), dated("r", gold=True), dated("h", gold=True, label="FECHAS")))
    assert (found["tagger_f1"].value, found["tagger_f1"].ceiling, found["tagger_leak_rate"].value) == (1, 1, 0)


def test_a_tagger_that_learns_the_wrong_thing_scores_nothing():
    found = figures(
        "tagger", compared(dated("s", gold=True, label="PHONE"), dated("r", gold=True), dated("h", gold=True))
    )
    assert (found["tagger_f1"].value, found["tagger_f1"].ceiling) == (0, 1)


def test_no_gold_or_nothing_to_learn_gives_a_reason():
    assert "no gold spans" in measure("tagger", compared()).reason
    assert "nothing to learn" in measure("tagger", compared(holdout=dated("h", gold=True))).reason
