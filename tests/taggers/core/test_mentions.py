from datetime import date

import pytest

from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.taggers.core.pipeline import tag_patient
from tests.taggers.core.samples import marked, markup_of


def assert_tagged(tagger, *markups, **options):
    notes = [marked(markup, str(number), "p") for number, markup in enumerate(markups)]
    assert [markup_of(note) for note in tag_patient(tagger, notes, **options)] == list(markups)


def test_a_name_is_tagged_again_in_any_case(rules):
    assert_tagged(
        rules,
        "Patient name: [Tamsin Weller|PATIENT]\n[Weller|PATIENT] denies pain. [WELLER|PATIENT] will return; "
        "[tamsin|PATIENT] agrees.",
    )


def test_a_name_is_tagged_in_the_patients_other_notes_even_earlier_ones(rules):
    assert_tagged(rules, "re [vennick, orla|PATIENT]: saw[Vennick|PATIENT]12 times", "Ms. [Orla Vennick|PATIENT] came.")


def test_accents_and_inner_capitals_do_not_hide_a_mention(rules):
    assert_tagged(rules, "Dr. [Muñárriz|DOCTOR], Mr. [McVane|PATIENT]", "[MUNARRIZ|DOCTOR] saw [mcvane|PATIENT].")


def test_a_number_is_tagged_again_without_its_cue_but_not_as_a_dose(rules):
    assert_tagged(rules, "MRN [25001|ID]", "Label reads [25001|ID]. Gave 25001 units.")


def test_a_name_that_is_a_word_is_left_where_it_is_a_word(rules):
    assert_tagged(
        rules,
        "Mr. [Will Brown|PATIENT] came. [Will|PATIENT] is well. Will return if stool is brown. [brown|PATIENT] agrees.",
        "Ms. [Short|PATIENT] waits. Short of breath.",
    )


def test_eponyms_are_spared_but_the_patients_own_disease_is_not(rules):
    assert_tagged(
        rules,
        "Mr. [Foley|PATIENT]'s Foley catheter drains. Ask [Foley|PATIENT] about it.",
        "Mr. [Weller|PATIENT] waits. [Weller|PATIENT]'s disease has progressed.",
    )


KNOWN = PatientRecord("p", ("Quillford, Tavi",), ("00447192",), date(1951, 4, 3))


@pytest.mark.parametrize(
    "markup",
    [
        "told [tavi|PATIENT] and the [QUILLFORD|PATIENT] family",
        "tube labelled [44-71-92|ID], not 14471",
        "label [3 4 1951|DATE]",
    ],
)
def test_what_the_patient_table_knows_is_tagged_in_any_form(rules, markup):
    assert_tagged(rules, markup, known=KNOWN)
    assert markup_of(tag_patient(rules, [marked(markup)])[0]) != markup


def test_the_roster_tags_staff_without_taking_everyday_words(rules):
    staff = [StaffRecord("Zuvi Okonkwo-Hale, MD"), StaffRecord("Ivy Rice")]
    assert_tagged(rules, "cc [Zuvi|DOCTOR] and [ivy rice|DOCTOR]. Eats rice. Poison ivy.", staff=staff)


def test_a_town_that_is_a_word_is_tagged_again_only_where_a_town_would_stand(rules):
    assert_tagged(rules, "Lives in [Mobile|CITY].", "She is mobile, and drives to [mobile|CITY] daily.")


def test_a_name_is_tagged_again_as_a_familys(rules):
    assert_tagged(rules, "Ms. [Dana Quillford|PATIENT] came.", "The [Quillford|PATIENT]s' home has stairs.")
