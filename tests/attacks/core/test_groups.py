from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.attacks.core.linkage import groups
from apps.attacks.core.linkage.growth import growth
from apps.attacks.core.linkage.population import Population, class_of, read_people
from apps.base.core.errors import InputError


def test_the_chance_of_naming_has_its_worked_value():
    sizes = {"a": 1, "b": 4, "c": 10, "d": 1}
    population = Population.of(["area"], ((f"{area}{n}", {"area": area}) for area in sizes for n in range(sizes[area])))
    persons = np.array([population.rows[name] for name in ("a0", "b0", "d0")])
    guesses = groups.Guesses([population.codes_of(0, "abc")[:, None]], persons)

    found = groups.totals(population, guesses, np.ones(3, int), [1])

    assert round(found.chances[1, 0] / 3, 4) == 0.4167
    assert (found.hits[1].tolist(), found.sizes[1].tolist()) == ([2, 3], [15, 48])


@given(st.integers(0, 10_000), st.lists(st.integers(2, 4), min_size=1, max_size=3), st.booleans())
def test_every_combination_is_as_a_scan_of_the_population_gives_it(seed, classes, is_sparse):
    draw, names = np.random.default_rng(seed), [f"a{at}" for at in range(len(classes))]
    rows = [
        {name: draw.integers(count + 1) or None for name, count in zip(names, classes, strict=True)} for _ in range(25)
    ]
    population = Population.of(names, ((str(at), row) for at, row in enumerate(rows)))
    likeliest = [[draw.permutation(count + 1) + 1 for _ in range(6)] for count in classes]
    ranked = [np.array([population.codes_of(at, map(str, one)) for one in own]) for at, own in enumerate(likeliest)]
    # Two classes that nobody has share a code, which counts nobody however often it comes.
    guesses, sides = groups.Guesses(ranked, draw.integers(25, size=6)), draw.integers(2, size=6)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(groups, "_LARGEST_DENSE", 0 if is_sparse else 1000)
        patch.setattr(groups, "_CELLS_AT_ONCE", 20)
        found = groups.totals(population, guesses, sides, classes)

    for flat, ks in enumerate(product(*([*range(1, count + 1), None] for count in classes))):
        expected = np.zeros((3, 2))
        for note, person in enumerate(guesses.persons):
            kept = [None if k is None else [None, *own[note][:k]] for own, k in zip(likeliest, ks, strict=True)]
            group = [
                at
                for at, row in enumerate(rows)
                if all(not own or row[n] in own for n, own in zip(names, kept, strict=True))
            ]
            expected[:, sides[note]] += person in group, len(group), (person in group) / max(len(group), 1)
        assert found.combination(flat) == ks
        assert np.allclose([own.reshape(2, -1)[:, flat] for own in (found.hits, found.sizes, found.chances)], expected)


def test_a_missing_value_rules_nobody_out():
    rows = [("f", "x"), ("f", "y"), ("m", "y"), ("m", None), ("m", "z")]
    population = Population.of(["sex", "area"], ((str(at), {"sex": s, "area": a}) for at, (s, a) in enumerate(rows)))

    assert groups.exact_groups(population, np.arange(5)).tolist() == [1, 1, 2, 3, 2]


def test_the_longest_runs_of_k_are_cut_to_keep_the_combinations_within_bounds():
    assert groups.largest_ks([2, 5, 12]) == [1, 4, 11]
    assert groups.largest_ks([2, 200, 80], most=200) == [1, 9, 9]


def test_the_risk_falls_as_the_population_grows_and_is_exact_at_its_own_size():
    rows = growth(100, np.array([True, True, False]), np.array([1, 4, 10]), np.array([1, 1, 2, 7]))

    (own,) = (row for row in rows if row["people"] == 100)
    assert (round(own["chance"], 4), own["unique"], own["projected"]) == (0.4167, 0.5, False)
    for name in ("chance", "unique"):
        assert [row[name] for row in rows] == sorted((row[name] for row in rows), reverse=True)
    assert rows[-1]["chance"] == pytest.approx((1 / 500 + 1 / 3500) / 3, rel=0.01)


def test_values_are_compared_as_people_write_them():
    assert {class_of(value) for value in (3, "03", " 3.0", 3.0)} == {"3"}
    assert class_of("New  York") == class_of("new york")
    assert (class_of("02134"), class_of("None")) == ("02134", "none")
    assert {class_of(value) for value in (None, "", "N/A", "NULL", "?", [])} == {None}


def test_a_population_is_read_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "people.csv"
    path.write_bytes(
        "Voters\r\nID;Área;DOB\r\n1;León;03/04/1950\r\n2;;\r\n1;Soria;\r\nTotal;;\r\n3;#N/A;12/31/1950\r\n".encode(
            "cp1252"
        )
    )

    population = Population.of(["area", "birth_year"], read_people(path, ["area", "birth_year"]))

    assert (population.classes, population.repeated) == (({"león": 1}, {"1950": 1}), 1)
    assert population.codes.tolist() == [[1, 1], [0, 0], [0, 1]]
    with pytest.raises(InputError, match="has no column sex; its attributes are: Área"):
        list(read_people(path, ["sex"]))
    path.write_text("id,dob\n1,1950-01-31\n2,18356\n")
    with pytest.raises(InputError, match="line 3: a birth date"):
        list(read_people(path, ["birth_year"]))
