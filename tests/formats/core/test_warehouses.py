"""What SQL clients, outer joins and word processors leave in an export."""

import pytest

from apps.corpora.core.notes import Note
from apps.formats.core.people import preview_patients
from apps.formats.core.writing import write_notes

DATED = "NOTE_ID|CONTACT_DATE|LINE|NOTE_TEXT\n"


def texts(notes):
    return [note.text for note in notes]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2/1/2020 12:00:00 AM", "2/13/2020 12:00:00 AM"),
        ("13.01.2020", "01.02.2020"),
        ("12/31/2019", "1/2/2020"),
        ("1/2/2020 12:30 AM", "1/2/2020 1:05 AM"),
        ("1/2/2020 11:30 AM", "1/2/2020 1:05 PM"),
    ],
)
def test_versions_may_be_dates_in_a_local_order(inputs, old, new):
    rows = f"9|{new}|1|Seen.\n9|{old}|1|Seen.\n9|{old}|2| Retracted.\n"
    assert texts(inputs.notes("n.txt", DATED + rows)) == ["Seen."]


@pytest.mark.parametrize(("other", "latest"), [("1/13/2020", "b"), ("13/1/2020", "a")])
def test_the_order_of_day_and_month_in_versions_is_shown_or_refused(inputs, other, latest):
    rows = "9|1/2/2020|1|a\n9|2/1/2020|1|b\n"
    assert "line 2: which version is the latest depends" in inputs.refusal("n.txt", DATED + rows)
    assert texts(inputs.notes("n.txt", f"{DATED}{rows}8|{other}|1|c\n")) == [latest, "c"]


def test_versions_with_both_orders_are_refused(inputs):
    assert "line 3: some versions" in inputs.refusal("n.txt", f"{DATED}9|13/1/2020|1|a\n8|1/13/2020|1|b\n")


def test_a_contact_with_no_lines_leaves_its_note_as_it_was(inputs):
    content = "NOTE_ID,CONTACT_NUM,LINE,NOTE_TEXT\n9,1,1,Ana Ru\n9,1,2,iz\n9,2,NULL,NULL\n8,1,NULL,Whole\n"
    assert texts(inputs.notes("n.csv", content)) == ["Ana Ruiz", "Whole"]
    assert "no text, skipped: 1 (n.csv, line 4)" in inputs.notices


@pytest.mark.parametrize(
    ("column", "expected"), [("HNO_NOTE_ID", ["Ana Ruiz"]), ("ORDER_PROC_ID", ["Ana Ruiz"]), ("KEY", ["Ana Ru", "iz"])]
)
def test_lines_are_joined_or_said_not_to_be(inputs, column, expected):
    assert texts(inputs.notes("n.csv", f"{column},LINE,NARRATIVE\n9,1,Ana Ru\n9,2,iz\n")) == expected
    assert ("were not joined" in inputs.notices) == (column == "KEY")


@pytest.mark.parametrize("gap", ["NULL   ", " NULL ", "Null", "<NA>", "none"])
def test_a_gap_in_the_patient_column_makes_no_patient(inputs, gap):
    assert inputs.notes("n.txt", f"note_id|mrn|note_text\n1|{gap}|Seen.\n")[0].patient is None


def test_a_padded_null_is_empty_unless_we_wrote_it(inputs):
    assert texts(inputs.notes("n.txt", "note_id|note_text\n1|NULL    \n2|Seen.\n")) == ["Seen."]
    write_notes([Note("1", " NULL ")], "csv", inputs.folder / "own.csv")
    assert texts(inputs.read(inputs.folder / "own.csv")) == [" NULL "]


@pytest.mark.parametrize("row", ["2|BP|HR of Ana|NULL", "2|BP|HR of Ana|"])
def test_a_delimiter_in_the_text_is_refused_though_the_last_cell_is_empty(inputs, row):
    assert "line 3: the row has 4 cells" in inputs.refusal("n.txt", f"note_id|note_text|author\n1|a|Lee\n{row}\n")


@pytest.mark.parametrize("content", ["id,text,author\n1,a,Lee,\n2,b,Kim,\n", "id,author,text\n1,Lee,a\n2,Kim,b,,\n"])
def test_spare_delimiters_that_cut_no_text_are_harmless(inputs, content):
    assert texts(inputs.notes("n.csv", content)) == ["a", "b"]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"{\rtf1 Seen \{ok\}.}{\rtf1 Addendum by {\b Lee}.}", "Seen {ok}.\nAddendum by Lee."),
        (r"{\rtf1 Seen.\par} Signed by Lee", "Seen.\nSigned by Lee"),
        ("{\\rtf1 Seen.}} \0", "Seen."),
        (r"{\rtf1{\fonttbl{\f1\fcharset2 Wingdings;}}{\f1\'81} Jos\'e9}", "\ufffd José"),
        ("<p class=note>Jos&eacute; Ruiz", "José Ruiz"),
        ("<div>Ana<br class=x>Ruiz", "Ana\nRuiz"),
        ("<p>On <time datetime=2020-01-02>Monday</time></p><aside>Ana</aside>Lee", "On Monday\nAna\nLee"),
    ],
)
def test_a_body_loses_its_markup_and_none_of_its_text(inputs, body, text):
    assert texts(inputs.notes("n.txt", f"note_id|note_text\n1|{body}\n")) == [text]


@pytest.mark.parametrize("contact", ["NOTE_CSN_ID", "CONTACT_NUM", "CONTACT_DATE_REAL", "CONTACT_DATE"])
def test_a_notes_latest_contact_is_kept_whichever_column_names_it(inputs, contact):
    old, new = ("2020-01-09", "2020-01-10") if contact == "CONTACT_DATE" else (9, 10)
    rows = f"1,{new},2,iz\n1,{old},1,Eva \n1,{old},2,Lee\n1,{old},3,.\n1,{new},1,Ana Ru\n"
    assert texts(inputs.notes("n.csv", f"NOTE_ID,{contact},LINE,NOTE_TEXT\n{rows}")) == ["Ana Ruiz"]


def test_patient_ids_that_were_saved_as_decimals_stay_and_are_reported(inputs):
    notes = inputs.notes("n.csv", "note_id,patient_id,text\n1,7.0,Seen.\n2,,Left.\n3,7,Well.\n4,v1.0,Ill.\n")
    assert [note.patient for note in notes] == ["7.0", None, "7", "v1.0"]
    assert "export ids as text: 1 (n.csv, line 2)" in inputs.notices
    table = preview_patients(inputs.save("p.csv", "patient_id,name\n7,Ana Ruiz\n8.0,Eva Lee\n"))
    assert [notice for notice in table.report.notices if "export ids as text: 1" in notice]
