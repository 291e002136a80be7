from hypothesis import given
from hypothesis import strategies as st

from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import DEFAULT_SCHEME, Scheme
from apps.readers.core import practice
from apps.readers.core.candidates import Bench, released
from apps.readers.core.keys import Keying, tally, with_entities
from apps.readers.core.policies import DEFAULT_KINDS, replacing
from apps.releases.core.gold import LeakCount
from apps.surrogates.core.policies import DEFAULT_POLICY
from tests.factories import note, ward_notes

KEYING = Keying(DEFAULT_SCHEME, DEFAULT_POLICY, "en")


def release(gold, tagged, keying=KEYING):
    return released(Bench([gold], keying, ()), {0: tuple(tagged)})[0]


def shown(keyed):
    return [(keyed.text[one.start : one.end], one.leaked, one.gold) for one in keyed.instances]


def test_an_instance_is_a_gold_identifier_or_the_surrogate_of_a_false_tag():
    gold = note(
        "n", "[Orla Vennick](PATIENT) has Crohn disease. [Jane E. Doe](DOCTOR) saw [Vennick](PATIENT), [44](AGE)."
    )
    tagged = note("n", "[Orla Vennick](PATIENT) has [Crohn](DOCTOR) disease. Jane [E. Doe](DOCTOR) saw Vennick, 44.")
    keyed, replacements = release(gold, tagged.spans)
    name, false, partial, missed = shown(keyed)
    assert (name[1:], false[1:], partial[1:], missed) == (
        (False, True),
        (False, False),
        (True, True),
        ("Vennick", True, True),
    )
    assert partial[0].startswith("Jane ")
    assert shown(KEYING.redacted(keyed, replacements)) == [
        ("[PATIENT NAME]", False, True),
        ("[CLINICIAN NAME]", False, False),
        ("Jane [CLINICIAN NAME]", True, True),
        ("Vennick", True, True),
    ]


def test_a_missed_age_is_a_leak_once_the_studys_policy_replaces_ages():
    gold = note("n", "She is [44](AGE).")
    keying = Keying(DEFAULT_SCHEME, replacing(DEFAULT_POLICY, DEFAULT_KINDS), "en")
    assert not any(keying.policy.keeps(kind) for kind in DEFAULT_KINDS)
    assert (shown(release(gold, [])[0]), shown(release(gold, [], keying)[0])) == ([], [("44", True, True)])


def test_a_name_that_was_tagged_as_a_kind_which_is_kept_has_leaked_in_both_arms():
    keying = Keying(Scheme("test", {"DOCTOR": Kind.CLINICIAN_NAME, "SEX": Kind.SEX}), DEFAULT_POLICY, "en")
    keyed, replacements = release(note("n", "Seen by [male](DOCTOR)."), [Span(8, 12, "SEX")], keying)
    assert shown(keyed) == shown(KEYING.redacted(keyed, replacements)) == [("male", True, True)]


_TEXT = "Orla Vennick met Dr Holt at Mercy Hospital on 03/14/2021 and 4471000 Tamsin"
_spans = st.lists(
    st.builds(
        lambda start, length, label: Span(start, min(start + length, len(_TEXT)), label),
        st.integers(0, len(_TEXT) - 1),
        st.integers(1, 15),
        st.sampled_from(["PATIENT", "DOCTOR", "DATE", "MRN"]),
    ),
    max_size=5,
)


@given(_spans, _spans)
def test_a_key_has_the_leaks_that_a_release_counts_in_both_arms_and_an_untouched_one_reads_as_it_did(gold, tagged):
    keyed, replacements = release(Note("n", _TEXT, "p", tuple(gold)), tagged)
    leaks = LeakCount(DEFAULT_SCHEME, DEFAULT_POLICY, "en").add(0, _TEXT, gold, replacements)
    untouched = [one for one in leaks if not any(own.start < one.end and one.start < own.end for own in replacements)]
    for arm in (keyed, KEYING.redacted(keyed, replacements)):
        found = [text for text, leaked, _ in shown(arm) if leaked]
        assert len(found) == len(leaks)
        assert {_TEXT[one.start : one.end] for one in untouched} <= set(found)
        assert all(0 <= one.start <= one.end <= len(arm.text) for one in arm.instances)


def test_entities_follow_how_instances_read_so_a_leak_that_repeats_is_one_separate_leak():
    notes = [
        note("a", "[Ana Ruiz](PATIENT), Ms [RUIZ](PATIENT), Dr [Lee Holt](DOCTOR), [3/4/2021](DATE)", "a"),
        note("b", "Ms [Eva Ruiz](PATIENT), Dr [Lee Holt](DOCTOR), [3/4/2021](DATE)", "b"),
    ]
    keyed = with_entities([release(one, [])[0] for one in notes])
    counts = tally(keyed, ["patient_name", "clinician_name", "date", "age"])
    assert [(one.leaks, one.separate_leaks) for one in counts.values()] == [(3, 2), (2, 1), (2, 2), (0, 0)]
    assert counts["age"].chance is None


def test_practice_notes_have_leaks_and_none_of_the_real_identifiers():
    notes = [
        *ward_notes(1),
        note("z", "Ms [Zebedee Quarrie](PATIENT) saw Dr [Thistlewood](DOCTOR) on [03/14/2021](DATE).", "z"),
    ]
    for real, (keyed, _) in zip(notes, practice.practice_notes(notes, KEYING, DEFAULT_KINDS, 0), strict=True):
        assert sum(one.leaked for one in keyed.instances) == 2
        assert not [span for span in real.spans if real.text[span.start : span.end] in keyed.text]
