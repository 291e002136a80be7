"""What is found in an excerpt, and how much it takes to name somebody."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.disclosures.core.fingerprints.marking import Mark, with_marks
from apps.disclosures.core.fingerprints.matching import MarkedNote, Sighting, squeezed
from apps.disclosures.core.fingerprints.verdict import Outcome, Seen, judge

TEXT = "Paciente remitido a la consulta por su médico de cabecera,\nel Dr. Martín, para una revisión anual de la gota."
AT = TEXT.index("Martín")
PINS = frozenset("wxyz")


def with_name(name, text=TEXT):
    marks = [Mark(AT, AT + 6, name, name, 1e-6)]
    return MarkedNote.of(text, marks), with_marks(text, marks)


def seen(recipient, code, chance, pins=PINS, patient=None):
    place = 10 * sum(code.encode())
    return Seen(recipient, recipient, patient or code, code, Sighting(code, chance, (place, place + 5), 100, pins))


def named(found, recipients=20, notes=250):
    verdict = judge(found, recipients=recipients, notes=notes)
    return verdict.outcome, [source.recipient for source in verdict.sources]


@given(st.sampled_from([str.upper, str.lower, str.swapcase, json.dumps]), st.sampled_from(["", "  ", "\r\n", "\xa0"]))
def test_a_mark_is_found_in_any_case_and_spacing(recase, space):
    note, text = with_name("Muñoz")
    assert [one.code for one in note.sightings(squeezed(recase(text.replace(" ", space))))] == ["Muñoz"]


def test_a_mark_is_found_at_either_end_of_a_partial_note_and_not_inside_a_longer_name():
    note, text = with_name("Mora")
    assert list(note.sightings(squeezed(text[: AT + 11])))
    assert list(note.sightings(squeezed(text[AT - 8 :] + " y más texto"))) == []
    longer, _ = with_name("Mora", TEXT + " Sin otros cambios.")
    assert list(longer.sightings(squeezed(text[AT - 8 :] + " Sin otros cambios.")))
    assert list(note.sightings(squeezed(with_name("Morales")[1]))) == []


def test_a_name_that_ends_a_note_is_not_seen_in_a_longer_one():
    notes = {name: with_name(name, TEXT[: AT + 6]) for name in ("Mora", "Morales")}
    excerpt = squeezed(notes["Morales"][1])
    found = [Seen(name, name, "p", "n", one) for name, (note, _) in notes.items() for one in note.sightings(excerpt)]
    assert len(found) == 2
    assert named(found, notes=1) == (Outcome.COPY, ["Morales"])


def test_the_confidence_is_the_posterior_against_luck():
    [source] = judge([seen("a", "number", 1e-4)], recipients=20, notes=250).sources
    assert source.confidence == pytest.approx(1 / (1 + (19 + 20) * 1e-4))


def test_a_common_name_or_one_that_two_copies_share_names_nobody():
    assert named([seen("a", "jose", 0.3)]) == (Outcome.UNSURE, [])
    tie = judge([seen(name, "number", 1e-6) for name in "ab"], recipients=20, notes=250)
    assert (tie.outcome, tie.fitting, round(tie.lead, 2)) == (Outcome.UNSURE, 2, 0.5)


def test_a_mark_in_boilerplate_has_had_a_try_for_every_note():
    assert named([seen("a", "rare", 1e-4)]) == (Outcome.COPY, ["a"])
    assert named([seen("a", "rare", 1e-4, pins=frozenset())]) == (Outcome.UNSURE, [])
    assert named([seen("a", "common", 0.01, pins=frozenset())]) == (Outcome.NONE, [])


def test_another_copys_name_in_boilerplate_makes_no_mixture():
    found = [seen("a", "number", 1e-6, patient="p"), seen("b", "jose", 0.3, pins=frozenset(), patient="p")]
    assert named(found) == (Outcome.COPY, ["a"])


def test_a_mixture_names_its_sources_and_not_a_copy_that_shares_names_with_them():
    found = [seen("a", "n1", 1e-6), seen("b", "n2", 1e-6), *(seen(who, "rare", 1e-3) for who in "ac")]
    found += [seen(who, "rarer", 1e-3) for who in "bc"]
    assert named(found) == (Outcome.MIXTURE, ["a", "b"])
    assert named([seen("a", "n1", 1e-6), seen("b", "jose", 0.3)]) == (Outcome.MIXTURE, ["a"])


def test_a_forger_who_guesses_frames_nobody_more_often_than_the_confidence_allows():
    chance, framed, trials = random.Random(0), 0, 1500
    for _ in range(trials):
        # Three marks, each one of 20 names, and all of them guessed again by somebody who knows where they are.
        found = [seen(str(who), f"m{at}", 1 / 20) for who in range(20) for at in range(3) if chance.random() < 1 / 20]
        framed += bool(named(found)[1])
    assert framed / trials < 0.01
