import datetime
import io
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from apps.corpora.core.notes import Note, Span

CLEAN = 'note_id,person_id,note_text\n007,0042,"Pt Ana, ""Nan""\nleft"\n008,0043,Fine.\n'
NOTES = [Note("007", 'Pt Ana, "Nan"\nleft', "0042"), Note("008", "Fine.", "0043")]


def delimited(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"Ana{delimiter}", "Ana,")


@pytest.mark.parametrize(
    "content",
    [
        *map(delimited, ",;|\t~^"),
        "sep=;\n" + delimited(";"),
        "Notes\n\n" + CLEAN,
        "Exported by,Bo Lee,on,2024-01-01\n" + CLEAN,
        'Report,,\n"Exported 1 May, 2024",,\n,,\n' + CLEAN,
        '# "Weekly export, ward A\n'.replace('"', "") + delimited(";"),
        CLEAN.replace("note_id,person_id,note_text", "NOTE ID ,Person-Id,Note Text"),
        CLEAN.replace(",", ", ").replace("Ana,  ", "Ana, "),
        CLEAN.replace("\n008", "\n\n,,\nnote_id,person_id,note_text\n008") + "\n(2 rows affected)\n",
        CLEAN.replace("text\n", "text\n-----,---,---\n"),
        CLEAN.replace('""', '\\"'),
        CLEAN.replace("007,0042", '"=""007""",0042  '),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_notes(inputs, content):
    assert inputs.notes("notes.csv", content) == NOTES


def test_a_cell_may_be_very_long(inputs):
    assert inputs.notes("n.csv", f'id,text\n1,"{"word, " * 200_000}"\n')[0].text == "word, " * 200_000


def test_commas_are_text_in_a_table_of_one_column(inputs):
    assert [note.text for note in inputs.notes("n.csv", 'Text\nLee, MD\n"a\nb"\n')] == ["Lee, MD", "a\nb"]


def test_a_warehouse_export_has_nulls_and_no_quoting(inputs):
    content = 'NOTE_ID|PAT_ID|NOTE_TEXT|WARD\n1|NULL|"Fine" he said|NULL\n2|p|NULL|A\n3|N/A|"5 tall|\\N\n'
    assert inputs.notes("n.txt", content) == [Note("1", '"Fine" he said'), Note("3", '"5 tall')]
    assert "Rows with no text, skipped: 1 (n.txt, line 3)." in inputs.report.notices


@pytest.mark.parametrize(("header", "end"), [("", ""), ("|ward", "|A")])
def test_unquoted_text_may_run_over_lines_between_pipes(inputs, header, end):
    notes = inputs.notes(
        "n.txt", f"note_id|note_text{header}\r\n1|Pt Ana\r\n\r\nleft{end}\r\n2|Fine{end}\r\n\r\n(2 rows affected)\r\n"
    )
    assert [note.text for note in notes] == ["Pt Ana\r\n\r\nleft", "Fine"]


@pytest.mark.parametrize("delimiter", ",|")
def test_rows_may_leave_out_their_empty_cells(inputs, delimiter):
    notes = inputs.notes("n.csv", "id,text,ward\n1,One\n2,Two\n3,Three,A\n".replace(",", delimiter))
    assert [note.text for note in notes] == ["One", "Two", "Three"]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}Jos\'e9 \b Ru\b0 iz\par left \u-10179?\u-8638?}", "José Ruiz\nleft 🙂"),
        (
            "<html><style>p{}</style><p>Jos&eacute;&nbsp;<b>Ru</b>iz</p><p>K <4<br><ana@example.org></p>",
            "José Ruiz\nK <4\n<ana@example.org>",
        ),
        ("<table><tr><td>Ana</td><td>Ruiz</td></tr></table>", "Ana\tRuiz"),
        ("<!DOCTYPE html><!-- a > b --><P CLASS='x'>Dr. <Bo Lee><o:p></o:p></P>", "Dr. <Bo Lee>"),
        ("BP <120 and >80 <b", "BP <120 and >80 <b"),
    ],
)
def test_rtf_and_html_bodies_become_text(inputs, body, text):
    assert inputs.notes("n.csv", f"id|note_text\n1|{body}\n")[0].text == text
    assert inputs.notes("n.csv", f"id|note_text\n1|{body}\n", keep_markup=True)[0].text == body


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,text\n1,Fine\n2,Pt Ana, left\n", "line 3: the row has 3 cells, not 2"),
        ('id,text\n1,Fine\n2,"Pt Ana\n3,Fine\n', "line 3: a quote is never closed"),
        ("id,patient,text\n1,p,Fine\nPt Ana\n", "line 3: the row has 1 of 3 cells"),
        ("id|patient|text\n1|p|Fine\n2|Ana\n3|p|Fine\n", "line 3: the row has 2 of 3 cells"),
        ("id,patient,text\n1,1.23457E+15,Pt Ana\n", "line 2: a patient id has lost digits"),
        ("id,text\n1,Fine\n1,Pt Ana\n", "line 3: conflict"),
        ("1,Pt Ana was seen in clinic today by Dr. Lee.\n2,Fine.\n", "no header"),
        ("id,text,ward\n1,Pt\nAna,A\n", "line 3: the row has 2 of 3 cells"),
        ("n1,Ana Ruiz,Pt seen\n", "none of which has a known name"),
        ("id,text\n", "no rows"),
        ("id,text\n1,\n", "is empty in every row"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(inputs, content, cause):
    message = inputs.refusal("n.csv", content)
    assert cause in message
    assert "Ana" not in message


def test_columns_can_be_chosen(inputs):
    path = inputs.save("n.csv", "id,who,text,words,ward\n1,p,short,Pt Ana,A\n")
    (note,) = inputs.read(path, text_column="WORDS", patient_column="2", id_column="", meta_columns=("ward",))
    assert (note.text, note.patient, note.meta, note.id[:5]) == ("Pt Ana", "p", {"ward": "A"}, "note-")
    assert "no column 'mrn'; its columns are: id, who, text, words, ward" in inputs.refusal_of(
        path, patient_column="mrn"
    )
    assert inputs.notes("bare.csv", "1,Pt Ana left.\n2,Fine.\n", text_column="2", id_column="1")[0] == Note(
        "1", "Pt Ana left."
    )


def test_the_only_prose_is_the_text_whatever_its_name(inputs):
    inputs.save("n.csv", "pk,note,HPI\n1,17,Pt Ana was seen in clinic today by Dr. Lee.\n")
    assert inputs.read()[0].meta == {"pk": "1", "note": "17"}
    assert "taken from the column HPI" in inputs.notices


def test_an_encounter_names_its_notes_even_if_it_turns_out_to_have_two(inputs):
    rows = "".join(f"e{n},Note {n}\n" for n in range(300))
    notes = inputs.notes("n.csv", f"encounter_id,note\n{rows}e0,Another\n")
    assert (notes[0].id, notes[-1].id[:3], len(notes)) == ("e0", "e0-", 301)


def test_spans_in_a_cell_are_read_as_label_studio_and_pandas_write_them(inputs):
    for cell in ('[{""start"": 3, ""end"": 6, ""text"": ""Ana"", ""labels"": [""N""]}]', "[(3, 6, 'N')]"):
        assert inputs.notes("n.csv", f'text,label\nPt Ana,"{cell}"\n')[0].spans == (Span(3, 6, "N"),)


CLARITY = "NOTE_ID|CONTACT_DATE_REAL|LINE|PAT_ID|NOTE_TEXT\n"


def test_clarity_lines_of_the_latest_version_are_joined_in_order(inputs):
    rows = [
        f"1|9.01|{line}|p|{text}" for line, text in reversed(list(enumerate(["Ana Ru", "iz", " ", *"abcdefgh"], 1)))
    ]
    rows[3:3] = [
        "2|10|1|q|New",
        "1|9|1|p|Draft",
        "1|9|12|p|Draft",
        "2|9|1|q|Old",
        "2|10|1|q|New",
        "3|1|1|r|One",
        "3|1|3|r|Three",
    ]
    notes = inputs.notes("n.txt", CLARITY + "\n".join(rows))
    assert notes == [Note("1", "Ana Ruiz abcdefgh", "p"), Note("2", "New", "q"), Note("3", "OneThree", "r")]
    assert "text is missing: 1 (n.txt, line 10: note '3' lacks its line 2)." in inputs.notices
    assert "only the latest was kept: 2." in inputs.notices


def test_markup_that_is_cut_across_clarity_lines_is_joined_first(inputs):
    assert inputs.notes("n.txt", CLARITY + "1|1|1|p|{\\rtf1 Jos\\'\n1|1|2|p|e9}\n")[0].text == "José"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1|1|1|p|Other", "same note id, line and version"),
        ("1|1|2|q|b", "different patients"),
        ("1|1|x|p|b", "whole number"),
    ],
)
def test_clarity_rows_that_disagree_are_refused(inputs, row, cause):
    assert cause in inputs.refusal("n.txt", f"{CLARITY}1|1|1|p|a\n{row}\n")


def test_a_line_of_therapy_is_metadata(inputs):
    assert inputs.notes("n.csv", "id,line,text\n1,first,a\n")[0].meta == {"line": "first"}


def test_a_workbook_as_people_keep_it(inputs):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    book.active.append(["Exported for the study."])
    sheet = book.create_sheet("Data")
    for row in (
        ["Ward A"],
        [],
        [None, "Note ID", "MRN", "Seen", "Note Text"],
        [None, 7, 42, datetime.date(2024, 1, 31), "a_x000D_\nb_x005F_x0041_"],
        [],
        [None, 8.0, "NULL", None, "=seen"],
    ):
        sheet.append(row)
    sheet["C4"].number_format = "000-000"
    book.save(inputs.folder / "n.xlsx")
    assert inputs.read() == [Note("7", "a\r\nb_x0041_", "000-042", meta={"Seen": "2024-01-31"}), Note("8", "=seen")]
    assert (inputs.report.sheet, inputs.report.sheets) == ("Data", ["Sheet", "Data"])
    assert inputs.read(sheet="1")[0].text == "Exported for the study."
    assert "its sheets are: Sheet, Data" in inputs.refusal_of(sheet="Other")


def test_shared_strings_with_styled_runs_are_read(inputs):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as book:
        book.writestr("[Content_Types].xml", "<Types/>")
        book.writestr("xl/workbook.xml", '<workbook><sheet name="S" r:id="r1"/></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", '<R><Relationship Id="r1" Target="/xl/s.xml"/></R>')
        book.writestr(
            "xl/sharedStrings.xml",
            "<sst><si><t>text</t></si><si><r><t>Pt </t></r><r><rPr/><t>Ana</t></r><rPh><t>x</t></rPh></si></sst>",
        )
        book.writestr(
            "xl/s.xml",
            '<x:s><x:row><x:c t="s"><x:v>0</x:v></x:c></x:row><x:row><x:c t="s"><x:v>1</x:v></x:c></x:row></x:s>',
        )
    assert inputs.notes("n.xlsx", packed.getvalue())[0].text == "Pt Ana"


def test_an_omop_table_in_parquet_as_pandas_writes_it(inputs):
    seen = pyarrow.array([1_700_000_000_000_000_001, None], pyarrow.timestamp("ns"))
    columns = {
        "note_id": [2**60, 2],
        "person_id": [42.0, float("nan")],
        "note_text": [b"Pt Ana", b"Fine"],
        "note_datetime": seen,
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), inputs.folder / "part-0")
    assert inputs.read() == [
        Note(str(2**60), "Pt Ana", "42", meta={"note_datetime": "2023-11-14 22:13:20"}),
        Note("2", "Fine"),
    ]
