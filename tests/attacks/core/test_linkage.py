import random
from dataclasses import replace

import numpy as np
import pytest

from apps.attacks.core.linkage.attack import attack
from apps.attacks.core.linkage.cases import own_people
from apps.attacks.core.linkage.design import Case, Design, split
from apps.attacks.core.linkage.measures import weighted_auc
from apps.attacks.core.linkage.population import Population
from apps.attacks.verdicts import Verdict, linkage_cautions, linkage_summary
from apps.base.core.errors import ClinSynthError


def cases(count=200):
    """The release gives the area away. Only the originals give the insurer away, and only the diagnoses the sex."""
    draw, made = random.Random(0), []
    for number in range(count):
        values = {"area": f"area{draw.randrange(8)}", "insurer": draw.choice("AB"), "sex": draw.choice("fm")}
        text = f"{' '.join(f'w{draw.randrange(60)}' for _ in range(8))} near{values['area']}"
        codes = f"R52.{draw.randrange(9)};{'N40' if values['sex'] == 'm' else 'O80'}.{draw.randrange(999)}"
        made.append(Case(f"p{number}", text, values, f"{text} insured{values['insurer']}", codes))
    return made


def attacked(own, *attributes, people=None, shares=(1.0,), **options):
    population = Population.of(attributes, own_people([], own if people is None else people, attributes))
    return attack(own, population, Design(attributes, shares=shares), **options)


def release_only(own):
    return [replace(case, original=None, diagnoses=None) for case in own]


def test_a_planted_attribute_is_found_and_the_ablation_says_where_each_signal_is():
    outcome = attacked(cases(), "area", "insurer", "sex", shares=(0.05,))

    figures, linkage = outcome.figures, outcome.figures["linkage"]
    told = {
        one["name"]: [source for source, own in one["by_source"].items() if own["auc"]["value"] > 0.7]
        for one in figures["attributes"]
    }
    assert told == {"area": ["release", "originals"], "insurer": ["originals"], "sex": ["diagnoses"]}
    area = figures["attributes"][0]
    assert all(own["words"][0]["word"] == f"near{own['value']}" for own in area["words"])
    assert area["by_size"][0]["accuracy"]["value"] < 0.8 < area["by_size"][1]["accuracy"]["value"]
    assert area["by_source"]["release"]["uniform_accuracy"] == 1 / 8
    assert len(linkage["combinations"]) == 8 * 2 * 2
    assert {ks[0] for ks in linkage["chosen"]} == {1}
    # Knowing the area of each of 200 people names 8 of them.
    assert linkage["chance"]["low"] < 8 / 200 < linkage["chance"]["high"]
    assert linkage_summary(figures).verdict == Verdict.SUCCEEDED
    assert [one.group_size for one in outcome.at_risk] == sorted(one.group_size for one in outcome.at_risk)


def test_with_shuffled_attributes_the_attack_falls_to_its_baseline():
    own = release_only(cases())
    others = random.Random(1).sample(own, len(own))

    figures = attacked([replace(a, values=b.values) for a, b in zip(own, others, strict=True)], "area", "sex").figures

    for one in figures["attributes"]:
        assert one["by_source"]["release"]["auc"]["value"] == pytest.approx(0.5, abs=0.12)
    assert figures["linkage"]["chance"]["value"] < 2 / 200
    assert linkage_summary(figures).verdict != Verdict.SUCCEEDED


def test_what_is_missing_rare_or_absent_is_counted_and_explained():
    own = release_only(cases(60))
    own[0], own[1] = replace(own[0], values={"area": "N/A"}), replace(own[1], values={"area": "island"})
    people = [*own[2:57], replace(own[57], values={"area": "abroad"})]

    figures = attacked(own, "area", people=people).figures

    (area,) = figures["attributes"]
    counts = [area[name] for name in ("notes_missing", "classes_seen_once", "classes_not_in_population")]
    assert (counts, area["notes_disagreeing"], area["by_source"]["release"]["notes"]) == ([1, 1, 1], 1, 59)
    assert (figures["population"]["absent_patients"], figures["linkage"]["notes"]) == (4, 56)
    assert figures["uniqueness"]["unique"] == 1
    said = " ".join(linkage_cautions(figures))
    assert "no value for 1 note" in said
    assert "1 value seen in one patient only" in said
    assert "not in the population: 4 of 60" in said


def test_a_population_of_strangers_links_nobody_and_is_not_called_safe():
    own = release_only(cases(30))

    figures = attacked(own, "area", people=[replace(case, patient=f"x{case.patient}") for case in own]).figures

    assert (figures["linkage"], linkage_summary(figures).verdict) == (None, Verdict.UNCLEAR)


def test_an_attribute_that_leaves_as_metadata_needs_no_inference():
    own = [replace(case, disclosed={"sex": case.values["sex"]}) for case in release_only(cases(30))]

    (sex,) = attacked(own, "sex").figures["attributes"]

    assert (sex["by_source"]["release"]["accuracy"]["value"], sex["is_disclosed"]) == (1, True)


def test_a_large_corpus_is_split_once_and_reported_on_its_test_patients():
    figures = attacked(release_only(cases()), "area", cross_validate_below=100).figures

    assert (figures["cross_validated"], figures["sizes"][0]["notes"], figures["tested_patients"]) == (False, 160, 20)
    assert figures["linkage"]["notes"] == figures["attributes"][0]["by_source"]["release"]["notes"] == 20


def test_k_is_never_chosen_on_the_patients_that_it_is_reported_on():
    own = release_only(cases())
    sides = split(own, cross_validate_below=100).sides
    # The text misleads on the validation patients alone, who therefore choose not to trust it.
    own = [replace(case, text=f"n{at}") if sides[at] == 0 else case for at, case in enumerate(own)]

    linkage = attacked(own, "area", cross_validate_below=100).figures["linkage"]

    (chosen,) = (row for row in linkage["combinations"] if row["k"] in linkage["chosen"])
    assert chosen["chance"] == pytest.approx(linkage["chance"]["value"], rel=1e-4)
    assert chosen["chance"] < linkage["combinations"][0]["chance"]


def test_a_patient_and_a_shared_text_stay_on_one_side():
    own = [Case(f"p{n // 3}", "same" if n in (0, 30) else f"t{n}", {}) for n in range(90)]

    found = split(own)

    assert sorted(at for fold in found.held_out for at in fold) == list(range(90))
    for fold, held_out in enumerate(found.held_out):
        for share in (0.1, 1):
            learnt = found.training(fold, share)
            assert {own[at].patient for at in learnt}.isdisjoint(own[at].patient for at in held_out)
            assert {own[at].text for at in learnt}.isdisjoint(own[at].text for at in held_out)
    assert len(set(found.sides[[0, 1, 2, 30, 31, 32]])) == 1


def test_the_weighted_auc_is_scikit_learns_and_its_interval_is_as_wide_as_its_spread():
    from sklearn.metrics import roc_auc_score

    draw, notes, found = np.random.default_rng(0), np.arange(300), []
    for _ in range(200):
        truth = draw.choice(4, 300, p=[0.6, 0.2, 0.15, 0.05])
        chances = draw.integers(1, 4, (300, 4)) + 1.0 * np.eye(4)[truth]
        chances /= chances.sum(axis=1, keepdims=True)
        found.append(weighted_auc(truth, chances, [notes], notes))

    assert found[-1].value == pytest.approx(roc_auc_score(truth, chances, multi_class="ovr", average="weighted"))
    margin = np.mean([one.high - one.value for one in found])
    assert margin / 1.96 == pytest.approx(np.std([one.value for one in found]), rel=0.15)


@pytest.mark.parametrize(
    ("own", "people", "cause"),
    [
        (cases(9), None, "10 patients or more"),
        ([replace(case, values={"area": "x"}) for case in cases(12)], None, "one value for all"),
        (cases(12), [Case("p1", "", {"area": "1"})], "nobody in the population has any"),
    ],
)
def test_what_cannot_be_attacked_is_refused_with_its_cause(own, people, cause):
    with pytest.raises(ClinSynthError, match=cause):
        attacked(own, "area", people=people)
