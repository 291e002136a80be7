from dataclasses import replace

from apps.base.core.progress import unwatched
from apps.comparison.core import crossing
from apps.comparison.core.choice import Contender, choose
from apps.comparison.core.results import Figure, Result, Table
from tests.comparison.core.notes import WARDS, compared, make_notes, shuffled_across


def contender(name, tstr, epsilon=8, **more):
    figure = Figure("tstr", "TSTR", value=tstr, interval=(tstr - 0.04, tstr + 0.04), ceiling=0.92)
    results = {"documents": Result((figure,)), "copying": Result((Figure("copied", "Copied", value=0.0),))}
    results |= {"identifiers": Result(reason="no real identifiers are known"), "membership": Result()}
    return Contender(name, results, epsilon, **more)


def test_a_larger_epsilon_must_buy_a_clear_gain():
    assert choose([contender("1", 0.3, 1), contender("8", 0.85), contender("16", 0.87, 16)]).name == "8"
    assert choose([contender("8", 0.75), contender("16", 0.87, 16)]).name == "16"


def test_what_is_not_known_to_be_safe_is_never_chosen():
    unsafe = [
        contender("flagged", 0.9, flags=["Copied"]),
        contender("open", 0.9, None),
        contender("release", 0.9, None, is_release=True),
        contender("stale", 0.9, is_stale=True),
        replace(contender("unchecked", 0.9), results={"documents": contender("", 0.9).results["documents"]}),
    ]
    choice = choose(unsafe)
    assert choice.name is None
    assert all(any(f"“{one.name}”" in reason for reason in choice.reasons) for one in unsafe)
    assert choose([*unsafe, contender("sealed", 0.9, is_sealed=True), contender("safe", 0.6)]).name == "safe"


def test_a_corpus_is_not_clear_until_every_quick_search_for_leakage_is_made():
    whole = contender("half", 0.9)
    for group in ("identifiers", "membership"):
        half = replace(whole, results={name: result for name, result in whole.results.items() if name != group})
        assert (half.standing, choose([half]).name) == ("unmeasured", None)


def test_a_sealed_corpus_speaks_for_its_settings_and_a_useless_one_for_nothing():
    assert "can never leave" in choose([contender("sealed", 0.9, is_sealed=True)]).reasons[-1]
    assert choose([contender("poor", 0.3)]).name is None


def test_guessing_the_commoner_of_two_labels_is_no_use():
    guessing, counts = contender("guessing", 0.62), Table("by_label", "", (), (("Heart", 60), ("Bone", 40)))
    documents = replace(guessing.results["documents"], tables=(counts,))
    assert choose([replace(guessing, results={**guessing.results, "documents": documents})]).name is None


def test_notes_of_a_few_words_are_held_against_whole_real_notes():
    short = contender("short", 0.36)
    figures = (replace(short.figure("tstr"), ceiling=0.34), Figure("augmented", "", value=0.9, ceiling=0.9))
    assert choose([replace(short, results={**short.results, "documents": Result(figures)})]).name is None


def test_beside_lists_of_terms_the_best_readable_corpus_is_named():
    choice = choose([contender("terms", 0.9, is_readable=False), contender("prose", 0.7), contender("poor", 0.3, 1)])
    assert choice.name == "terms"
    assert choice.reasons[-1].endswith("“prose” scores 70.0% at ε = 8.")


def crossed(corpora, real=None):
    result = crossing.measure(compared([], real), corpora, unwatched)
    return result, {(row[0], row[1], row[3]): row for row in result.tables[0].rows}


def test_corpora_that_mean_other_things_by_a_label_fail_on_each_other():
    moved = dict(zip(WARDS, (*WARDS[1:], WARDS[0]), strict=True))
    swapped = [replace(note, meta={"ward": moved[note.meta["ward"]]}) for note in make_notes("b", 150)]
    one_label = make_notes("c", wards=WARDS[:1])
    result, cells = crossed({"Faithful": make_notes("a", 150), "Swapped": swapped, "Narrow": one_label})
    assert min(cells[4, "Faithful", "Real"][5], cells[4, "Swapped", "Swapped"][5]) > 0.8
    assert max(cells[4, "Faithful", "Swapped"][5], cells[4, "Swapped", "Real"][5]) < 0.1
    assert {key[0] for key in cells} == {3, 4}
    assert [cells[4, name, "Real"][2] for name in ("Real", "Swapped", "Real plus Swapped")] == [80, 80, 160]
    assert result.notices[0].endswith("4 labels: Narrow.")


def test_a_release_is_not_tested_on_what_its_source_taught():
    noise = shuffled_across(make_notes("real", 160))
    _, cells = crossed({"Release": [replace(note, text=f"{note.text} Signed.") for note in noise]}, noise)
    assert cells[4, "Real", "Release"][5] < 0.6


def test_the_answer_says_what_could_not_be_sought_and_what_was_flagged_before():
    reasons = " ".join(choose([contender("8", 0.9, earlier_flags=["Whole notes copied"])]).reasons)
    assert "“Real identifiers” has no figure, since no real identifiers are known" in reasons
    assert "it was flagged for: whole notes copied" in reasons


def test_with_no_ceiling_a_mauve_near_zero_is_no_use():
    def chosen(value):
        one = contender("8", 0.9)
        figures = {"documents": Result(reason="no label"), "mauve": Result((Figure("mauve", "MAUVE", value=value),))}
        return choose([replace(one, results={**one.results, **figures})]).name

    assert [chosen(0.004), chosen(0.8)] == [None, "8"]
