from dataclasses import replace
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.corpora.core.people import PatientRecord
from apps.surrogates.core.patient import Doubt
from apps.surrogates.core.policies import DEFAULT_POLICY
from tests.surrogates.marking import KEYS, marked, release, released, replacing, surrogates, under_many_keys

# Each is moved 30 days on.
ENGLISH = {
    "07/09/2021": "08/08/2021",
    "7/9/21": "8/8/21",
    "12/20/2021": "01/19/2022",
    "13/07/2021": "12/08/2021",
    "2021-07-09 08:15:00.123-05:00": "2021-08-08 08:15:00.123-05:00",
    "20210709081500": "20210808081500",
    "070921": "080821",
    "7/9/21 1430": "8/8/21 1430",
    "7/9/2021 at 3pm": "8/8/2021 at 3pm",
    "09-JUL-21": "08-AUG-21",
    "12Jan2021": "11Feb2021",
    "Sept. 3": "Oct. 3",
    "Jan 9th '23": "Feb 8th '23",
    "Monday, March 1st, 2021": "Wednesday, March 31st, 2021",
    "3RD MARCH 2021": "2ND APRIL 2021",
    "the twenty-first of May": "the twentieth of June",
    "may 5": "june 4",
    "March 3-5, 2021": "April 2-4, 2021",
    "March 1-3, 2021": "March 31-April 2, 2021",
    "Dec 1-3, 2021": "Dec 31, 2021-Jan 2, 2022",
    "1-3 December 2021": "31 December 2021-2 January 2022",
    "3/1-3/2021": "3/31-4/2/2021",
    "3/4/21-3/9/21": "4/3/21-4/8/21",
    "Dec 28 - Jan 3, 2022": "Jan 27 - Feb 2, 2022",
    "12/2021": "01/2022",
    "2021-07": "2021-08",
    "10/97": "11/97",
    "last December": "last January",
}
SPANISH = {
    "03/04/2016": "03/05/2016",
    "3/4": "3/5",
    "Marzo del 2013": "Abril del 2013",
    "enero del año 2001": "febrero del año 2001",
    "31-mayo-2004": "30-junio-2004",
    "noviembre 06": "diciembre 06",
    "lunes 4 de abril": "miércoles 4 de mayo",
    "1 al 3 de marzo": "31 de marzo al 2 de abril",
    "primero de mayo": "treinta y uno de mayo",
    "25/08 /1965": "24/09 /1965",
}
FORMS = ["%m/%d/%Y", "%Y-%m-%d", "%B %d, %Y", "%d %b %Y", "%d%b%Y", "%Y%m%d", "%A %m-%d-%Y", "%Y-%m-%dT%H:%M:%SZ"]


@pytest.mark.parametrize(
    ("language", "written", "moved"),
    [(language, *pair) for language, pairs in (("en", ENGLISH), ("es", SPANISH)) for pair in pairs.items()],
)
def test_the_written_form_is_kept(language, written, moved):
    result = released(f"[DATE:{written}]", shift=30, language=language)
    assert result.note.text == moved
    assert result.replacements[0].doubt is None


@given(
    st.lists(st.tuples(st.dates(date(1905, 1, 1), date(2090, 1, 1)), st.sampled_from(FORMS)), min_size=1, max_size=6),
    st.sampled_from(KEYS),
)
def test_intervals_are_kept_across_a_patients_notes(dates, key):
    notes = [marked(f"Seen [DATE:{day:{form}}].", id=str(number)) for number, (day, form) in enumerate(dates)]
    shifts = {
        datetime.strptime(replacing(result)[0], form).date() - day
        for result, (day, form) in zip(release(notes, key), dates, strict=True)
    }
    (shift,) = shifts
    assert shift.days % 7 == 0
    assert timedelta(weeks=-52) <= shift <= timedelta(weeks=-1)


def test_each_patient_has_a_shift_of_their_own():
    moved = {release([marked("[DATE:2021-07-09]", patient=str(number))])[0].note.text for number in range(600)}
    assert len(moved) == 52


def test_a_date_with_no_year_takes_the_leap_day_from_its_note():
    assert surrogates("[DATE:2/20] and [DATE:2/20/2024]", shift=14) == ["3/5", "3/5/2024"]
    assert surrogates("[DATE:2/20] and [DATE:2/20/2023]", shift=14) == ["3/6", "3/6/2023"]


def test_a_partial_date_moves_from_its_midpoint_and_is_reported_as_kept_if_it_stays():
    near, far = (released("[DATE:March 2021] [DATE:2021] [DATE:summer 2021]", shift=days) for days in (-14, -189))
    assert [each.kept for each in near.replacements] == [True, True, True]
    assert replacing(far) == ["September 2020", "2020", "winter 2021"]


def test_the_order_follows_the_policy_then_the_patients_other_dates_then_the_language():
    assert surrogates("[DATE:03/04/2021]", shift=1) == ["03/05/2021"]
    notes = [marked("[DATE:03/04/2021]", shift_days=1), marked("[DATE:25/04/2021]", id="n2")]
    assert release(notes)[0].note.text == "04/04/2021"
    assert release(notes, policy=replace(DEFAULT_POLICY, date_order="month-first"))[0].note.text == "03/05/2021"


def test_padding_follows_the_rest_of_the_note():
    assert surrogates("[DATE:12/20/2021] [DATE:4/7/2021]", shift=20) == ["1/9/2022", "4/27/2021"]


@pytest.mark.parametrize("written", ["26708/2017", "0/10/2017", "99/99/9999", "02/30/2021", "Ruiz", "7/9/021"])
def test_an_unreadable_date_is_replaced_and_counted(written):
    for key in KEYS:
        result = released(f"[DATE:{written}]", key=key)
        assert result.note.text != written
        assert result.replacements[0].doubt == Doubt.UNPARSED


def test_a_name_inside_a_dates_span_does_not_survive():
    (new,) = surrogates("[DATE:Ruiz 07/09/2021]", shift=30)
    assert new.endswith(" 08/08/2021")
    assert "Ruiz" not in new


@pytest.mark.parametrize(
    "source",
    ["Form 12 (Rev. [DATE:03/04/2019])", "Christmas Day, [DATE:12/25/2021]", "Pain [DATE:5/10]", "[DATE:01/01/1900]"],
)
def test_a_public_date_says_nothing_of_the_shift(source):
    one, other = released(source, shift=-70), released(source, shift=-210)
    assert one.note.text == other.note.text != marked(source).text
    assert one.replacements[0].doubt == Doubt.PUBLIC_DATE


def test_a_revised_hip_is_no_revised_form():
    assert surrogates("Hip revision [DATE:03/04/2019], revised [DATE:03/05/2019]", shift=1) == [
        "03/05/2019",
        "03/06/2019",
    ]


def test_a_holiday_becomes_another():
    assert all("Christmas" not in new[0] and "Xmas" not in new[0] for new in under_many_keys("[DATE:Christmas]"))


def test_a_birth_date_that_shows_an_age_over_89_is_folded_in_every_mention():
    source = "DOB [DATE:01/02/1925]. Seen [DATE:03/04/2021]. Ruiz [DATE:1/2/25]"
    assert surrogates(source, shift=-7) == ["12/26/1930", "02/25/2021", "12/26/30"]
    known = PatientRecord("p1", birth_date=date(1925, 1, 2))
    assert surrogates("[DATE:01/02/1925] [DATE:03/04/2021]", shift=-7, known=known)[0] == "12/26/1930"
    assert surrogates("[DATE:01/02/1925] [DATE:03/04/2021] [AGE:96]", shift=-7)[0] == "12/26/1930"
    assert surrogates("DOB [DATE:01/02/1935] [DATE:03/04/2021]", shift=-7)[0] == "12/26/1934"
