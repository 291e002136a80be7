import json
import re
from dataclasses import replace
from itertools import pairwise

import pytest

from apps.base.core.errors import InputError
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.releases.core.gold import LeakCount
from apps.releases.core.release import Replacement
from apps.surrogates.core.gazetteers import gazetteer
from apps.surrogates.core.language import words
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.patient import Doubt
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS, Policy
from tests.surrogates.marking import KEYS, marked, release, replacing, surrogates

REPEATED = "[PATIENT:Ana Ruiz] on [DATE:03/04/2021]. " * 200


def changes(names):
    return sum(one != other for one, other in pairwise(names))


@pytest.mark.parametrize(("mode", "least", "most"), [("consistent", 0, 0), ("markov", 75, 125), ("random", 195, 199)])
def test_each_mode_changes_a_repeated_name_at_its_own_rate_and_no_date(mode, least, most):
    result = release([marked(REPEATED)], policy=replace(DEFAULT_POLICY, repeats=mode))[0]
    names, dates = replacing(result)[::2], replacing(result)[1::2]
    assert least <= changes(names) <= most
    assert len(set(dates)) == len({each.entity for each in result.replacements[::2]}) == 1
    assert not re.search(r"\b(?:Ana|Ruiz)\b", result.note.text)


@pytest.mark.parametrize("mode", ["random", "markov"])
def test_varied_repeats_do_not_depend_on_the_order_of_the_notes(mode):
    notes = [marked("[PATIENT:Ruiz], [PHONE:617-555-0142], [MRN:4471920]", id=str(number)) for number in range(8)]
    policy = replace(DEFAULT_POLICY, repeats=mode)
    assert release(notes, policy=policy) == release(notes[::-1], policy=policy)[::-1]


def test_a_jittered_age_agrees_with_the_birth_date():
    source = "[AGE:61] y, DOB [DATE:02/03/1960], seen [DATE:06/04/2021]"
    ages = set()
    for key in KEYS:
        age, born, seen = surrogates(source, key=key, policy=replace(DEFAULT_POLICY, age_jitter=3), shift=-7)
        assert int(seen[-4:]) - int(born[-4:]) == int(age)
        ages.add(int(age))
    assert ages == {58, 59, 60, 62, 63, 64}


@pytest.mark.parametrize(
    "fields",
    [{"repeats": "often"}, {"age_jitter": 6}, {"age_jitter": True}, {"base": "limited-data-set", "age_jitter": 1}],
)
def test_a_setting_that_cannot_work_is_refused(fields):
    with pytest.raises(InputError, match=r"repeats|jitter"):
        Policy.from_dict(fields)


def test_a_policy_says_what_the_tagger_must_find():
    assert [name for name, policy in PRESETS.items() if policy.changes_every_age] == ["redaction"]
    assert [name for name, policy in PRESETS.items() if policy.changes_bare_years] == ["hips", "redaction"]
    assert Kind.AGE not in DEFAULT_POLICY.replaced_kinds
    assert Kind.AGE in replace(DEFAULT_POLICY, age_jitter=1).replaced_kinds


@pytest.mark.parametrize(
    ("label", "usual", "typed"),
    [
        ("PATIENT", "Mary Johnson", lambda name: name.replace(" ", "").lower()),
        ("PATIENT", "Ana Ruiz", str.swapcase),
        ("PATIENT", "Ana Ruiz", lambda name: (name[0] + name.split()[1]).lower()),
        ("DOCTOR", "Patel", lambda name: f"dr{name.lower()}"),
        ("PATIENT", "Dana Quillford", lambda name: f"{name}MRN"),
        ("NAME", "Tamsin Weller", lambda name: f"Mr. and Mrs. {name.split()[1]}"),
        ("CITY", "San Diego", lambda name: name.replace(" ", "")),
        ("STREET", "14 Elm St", lambda name: name.replace(" ", "")),
        ("HOSPITAL", "Mayo Clinic", lambda name: name.replace(" ", "").lower()),
    ],
)
def test_typing_habits_carry_over(label, usual, typed):
    for key in KEYS[:5]:
        first, second = surrogates(f"[{label}:{usual}] and [{label}:{typed(usual)}]", key=key)
        assert second == typed(first)


def unsure(source, score=0.02, **options):
    """The last span is the doubtful one."""
    note = marked(source)
    return release([replace(note, spans=(*note.spans[:-1], replace(note.spans[-1], score=score)))], **options)[0]


def test_a_harmless_word_tagged_in_doubt_stays_and_is_marked():
    result = unsure("She [HOSPITAL:denies fever] today.")
    assert result.note.text == "She denies fever today."
    assert (result.replacements[0].kept, result.replacements[0].doubt) == (True, Doubt.ORDINARY_WORD)


def test_harmless_words_around_a_name_stay_while_the_name_goes():
    name, longer = replacing(unsure("[PATIENT:Ana Ruiz]. Then [PATIENT:Ana Ruiz denies] it."))
    assert longer == f"{name} denies"


@pytest.mark.parametrize("tagged", ["denies", "Ruiz denies", "denies Ruiz"])
def test_a_real_name_that_was_left_as_a_harmless_word_is_a_leak(tagged):
    text, result = f"Saw {tagged} today.", unsure(f"Saw [PATIENT:{tagged}] today.")
    stored = [Replacement.from_dict(json.loads(json.dumps(change.as_dict()))) for change in result.replacements]
    gold = {word[0]: Span(*word.span(), "PATIENT") for word in re.finditer("Ruiz|denies", text)}
    assert stored == list(result.replacements)
    assert LeakCount(DEFAULT_SCHEME, DEFAULT_POLICY, "en").add(0, text, gold.values(), stored) == [gold["denies"]]


def test_another_doubtful_word_becomes_one_word_and_no_hospitals_name():
    for key in KEYS:
        (word,) = replacing(unsure("A [HOSPITAL:brisk] walk.", key=key))
        assert re.fullmatch("[a-z']+", word)
        assert word != "brisk"


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("She [PATIENT:denies] it.", {"score": 0.9}),
        ("She [PATIENT:denies] it.", {"policy": PRESETS["redaction"]}),
        ("Seen with [PATIENT:He] today.", {}),
        ("seen with [PATIENT:he] today.", {}),
        ("Seen with Mr. [PATIENT:to] today.", {}),
        ("[PATIENT:Jo Pain] came. Then [PATIENT:pain] left.", {}),
        ("Then [PATIENT:pain] left.", {"known": PatientRecord("p1", ("Jo Pain",))}),
        ("Mail [EMAIL:daily]@x.org.", {}),
        ("Then [PATIENT:rose] left.", {}),
    ],
)
def test_a_word_that_may_be_an_identifier_never_stays(source, options):
    assert not unsure(source, **options).replacements[-1].kept


@pytest.mark.parametrize("language", ["en", "es"])
def test_no_harmless_word_is_a_common_given_name_or_a_large_town(language):
    harmless = words(language, "unsure.harmless")
    assert [word for word in harmless if len(word) > 2 and name_lists(language).given_share(word) > 5e-5] == []
    assert [word for word in harmless if any(town.large for town in gazetteer(language).towns_named(word))] == []
