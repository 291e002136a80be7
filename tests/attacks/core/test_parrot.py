from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.attacks.core.parrot.at_odds import accuse_at_odds
from apps.attacks.core.parrot.attack import attack
from apps.attacks.core.parrot.instances import Instance, Instances, Target
from apps.attacks.core.parrot.parroting import Look, Parrot, looks_at
from apps.attacks.core.parrot.scoring import Call, best_cut, cuts, score
from apps.attacks.core.parrot.unlisted import accuse_unlisted
from apps.attacks.verdicts import Verdict, parrot_cautions, parrot_summary
from apps.base.core.errors import ClinSynthError
from apps.corpora.core.coverage import leaks
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.releases.core.release import release_patient
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS
from apps.taggers.core.findings import Findings
from tests.attacks.samples import as_tagged, gold_notes
from tests.factories import note


def released(gold, tagged, policy=DEFAULT_POLICY):
    (done,) = release_patient([tagged], key=Key(b"k" * 32), scheme=DEFAULT_SCHEME, language="en", policy=policy)
    own = Instances(DEFAULT_SCHEME, policy, "en").of(gold.text, gold.spans, done.replacements)
    return Target(gold.id, gold.patient_key, done.note.text, own)


def target(marked, id="n"):
    one = note(id, marked)
    instances = (Instance(span.start, span.end, span.label, DEFAULT_SCHEME.kind_of(span.label)) for span in one.spans)
    return Target(id, "p", one.text, tuple(instances))


def calls(leaks_exposed, surrogates_accused, leaks, instances):
    groups = [(True, True)] * leaks_exposed + [(True, False)] * (leaks - leaks_exposed)
    groups += [(False, True)] * surrogates_accused + [(False, False)] * (instances - leaks - surrogates_accused)
    return [Call(str(at), Kind.DATE, *group) for at, group in enumerate(groups)]


def test_the_published_parrot_found_68_percent_at_52_percent_precision():
    found = score(calls(211, 191, leaks=310, instances=3000))

    assert (found.leaks_exposed, found.surrogates_accused) == (211, 191)
    assert (round(found.recall.value, 2), round(found.precision.value, 2)) == (0.68, 0.52)
    # With one instance a patient, these are Clopper and Pearson's.
    assert (found.recall.low, found.recall.high) == pytest.approx((0.626, 0.732), abs=0.001)


def test_recall_precision_and_chance_have_their_worked_values():
    found = score(calls(8, 5, leaks=20, instances=103))

    assert [round(rate.value, 3) for rate in (found.recall, found.precision, found.chance)] == [0.4, 0.615, 0.194]
    assert round(score(calls(0, 0, leaks=87, instances=834)).chance.value, 3) == 0.104


def test_what_has_no_denominator_is_not_computable():
    found = score(calls(0, 0, leaks=0, instances=5))

    assert (found.recall.value, found.precision.value, found.chance.value) == (None, None, 0)


def test_leaks_that_cluster_in_patients_widen_the_interval():
    apart = calls(10, 0, leaks=20, instances=20)
    together = [call._replace(patient=str(at // 5)) for at, call in enumerate(apart)]

    assert score(together).recall.low < score(apart).recall.low - 0.1


def test_a_precise_attacker_who_finds_few_leaks_is_not_the_strongest():
    few, many = score(calls(1, 0, leaks=20, instances=500)), score(calls(10, 90, leaks=20, instances=500))

    assert many.strength > few.strength
    assert score(calls(4, 4, leaks=20, instances=500)).strength > many.strength


def test_instances_that_are_suspected_alike_are_accused_together():
    curve = cuts([(1.0, True), (0.9, True), (0.9, False), (0.9, False), (0.5, False), (0.2, True)], leaks=10)

    assert [(cut.leaks_exposed, cut.surrogates_accused) for cut in curve] == [(1, 0), (2, 2), (3, 3)]
    assert best_cut(curve).leaks_exposed == 2


def test_instances_are_gold_and_false_tags_but_not_what_the_policy_keeps():
    gold = note("n", "[Jane E. Doe](PATIENT), [47](AGE), saw [Lee](DOCTOR) and Foley on [3/4/2021](DATE).")
    tagged = note("n", "Jane [E. Doe](PATIENT), [47](AGE), saw [Lee](DOCTOR) and [Foley](DOCTOR) on 3/4/2021.")

    found = released(gold, tagged, PRESETS["hips"])

    assert [(one.kind, one.is_leak) for one in found.instances] == [
        (Kind.PATIENT_NAME, True),
        (Kind.CLINICIAN_NAME, False),
        (Kind.CLINICIAN_NAME, False),
        (Kind.DATE, True),
    ]
    assert found.text_of(found.instances[0]) == found.text.partition(",")[0]
    assert found.text_of(found.instances[3]) == "3/4/2021"


def test_an_identifier_that_was_tagged_but_left_as_harmless_is_a_leak():
    gold = note("n", "She Denies it, says [the](PATIENT) son.")

    found = released(gold, replace(gold, spans=(replace(gold.spans[0], score=0.01),)))

    assert (found.text, [one.is_leak for one in found.instances]) == (gold.text, [True])


_SPANS = st.lists(st.tuples(st.integers(0, 28), st.integers(1, 9)), max_size=5).map(
    lambda pairs: tuple(Span(start, min(start + length, 29), "PATIENT") for start, length in pairs)
)


@given(_SPANS, _SPANS)
def test_every_leak_is_one_instance_and_no_surrogate_counts_twice(gold, tagged):
    original = Note("n", "Ana Ruiz saw Lee at 12 Elm St", spans=gold)

    found = released(original, replace(original, spans=tagged), PRESETS["redaction"])

    assert sum(one.is_leak for one in found.instances) == len(leaks(original.text, gold, tagged))
    assert all(0 <= one.start < one.end <= len(found.text) for one in found.instances)
    for one in (one for one in found.instances if not one.is_leak):
        assert [other for other in found.instances if other.start < one.end and one.start < other.end] == [one]


def test_the_parrot_tells_a_part_that_it_missed_from_the_whole():
    seen = target("[Ana Ruiz](PATIENT), [Lee](DOCTOR), [Tova](PATIENT)")
    findings = Findings((Span(0, 3, "X"), Span(10, 13, "X")), (Span(4, 8, "X", 0.25),))

    assert looks_at(seen, findings) == [Look(True, False, 0.75), Look(False, False, 0), Look(True, True, 1)]


def test_the_list_checker_accuses_words_on_no_list_and_leaves_codes_alone():
    seen = target("[Mary Smith](PATIENT), [Mary Zxqvorn](PATIENT), [ZXQVORN-12](MRN), [March 3](DATE)")

    assert accuse_unlisted(seen, "en") == [False, True, False, False]


def test_the_cross_checker_accuses_the_name_and_the_date_that_do_not_fit():
    notes = [
        target(
            "[Mary Smith](PATIENT) on [1/13/2020](DATE), [1/15/2020](DATE), [7/16/2020](DATE), born [1/14/1950](DATE)"
        ),
        target("[Mary Smith](PATIENT), [Smith](PATIENT), [Tova](PATIENT), [Mary Brill](PATIENT), [Lee](DOCTOR)", "m"),
    ]

    accused = accuse_at_odds(notes, "en")

    texts = [
        one.text_of(own)
        for one, flags in zip(notes, accused, strict=True)
        for own, does in zip(one.instances, flags, strict=True)
        if does
    ]
    assert texts == ["7/16/2020", "Tova", "Mary Brill"]


@pytest.mark.parametrize("parrot", [Parrot(settings={"iterations": 20}), Parrot("neural-crf", {"epochs": 2})])
def test_the_parrot_exposes_leaks_in_odd_places_in_both_halves(parrot):
    targets = list(map(released, gold_notes(), as_tagged(gold_notes())))

    outcome = attack(targets, parrot, language="en", scheme=DEFAULT_SCHEME)

    found = outcome.scores["parrot"]
    assert (found.instances, found.leaks, found.leaks_exposed) == (163, 3, 3)
    assert found.precision.value > 0.5
    assert outcome.by_kind["parrot"]["date"].recall.value is None
    assert parrot_summary(outcome.figures()).verdict == Verdict.SUCCEEDED


def test_one_patient_or_an_engine_that_learns_nothing_is_refused():
    with pytest.raises(ClinSynthError, match="gold for more patients"):
        attack([target("[Ana](PATIENT)"), target("[Lee](DOCTOR)", "m")], Parrot(), language="en", scheme=DEFAULT_SCHEME)
    with pytest.raises(ClinSynthError, match="learns nothing"):
        Parrot("rules").checked_settings()


@pytest.mark.parametrize(
    ("exposed", "accused", "leaked", "surest", "verdict"),
    [
        (20, 400, 30, 0.1, "failed"),
        (20, 400, 30, 0.5, "unclear"),
        (20, 120, 30, 0.15, "unclear"),
        (20, 100, 30, 0.5, "succeeded"),
        (5, 0, 30, 0.1, "failed"),
        (1, 50, 3, 0.5, "unclear"),
        (0, 9, 0, 0.5, "unclear"),
    ],
)
def test_the_verdict_follows_the_target(exposed, accused, leaked, surest, verdict):
    best = asdict(score(calls(exposed, accused, leaked, 1000)))
    cut = {"leaks_exposed": 6, "surrogates_accused": round(6 / surest) - 6, "precision": surest}
    figures = {"strongest": "parrot", "attackers": {"parrot": best}, "best_cut": cut}

    assert parrot_summary(figures).verdict == verdict
    assert bool(parrot_cautions(figures)) == (surest > 0.15)
