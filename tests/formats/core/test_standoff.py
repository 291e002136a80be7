"""brat, i2b2, PhysioNet and CoNLL."""

import pytest

from apps.corpora.core.notes import Note, Span


@pytest.mark.parametrize(
    ("text", "offsets"),
    [("Seen.\r\nDr. Lee", "10 13"), ("Seen.\nDr. Lee", "11 14"), ("🙂 Dr. Lee", "7 10"), ("José, Lee", "7 10")],
    ids=["CRLF as one", "LF as two", "UTF-16", "bytes"],
)
def test_brat_offsets_counted_another_way_are_converted(inputs, text, offsets):
    inputs.save("n.txt", text)
    inputs.save("n.ann", f"T1\tN {offsets}\tLee\r\n")
    (note,) = inputs.read()
    assert (note.text, inputs.quoted(note)) == (text, [("Lee", "N")])
    assert "were converted" in inputs.notices


def test_brat_fragments_are_one_span_only_across_white_space(inputs):
    inputs.save("n.txt", "Ana\nRuiz or Lee")
    inputs.save(
        "n.ann", "T1\tA 0 3;4 8\tAna Ruiz\nT2\tB 0 3;12 15\tAna Lee\nR1\tSame Arg1:T1 Arg2:T2\n#1\tNotes T1\tsure\n"
    )
    assert inputs.quoted(inputs.read()[0]) == [("Ana", "B"), ("Ana\nRuiz", "A"), ("Lee", "B")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T2\tN 2 5\tAna", "does not match"),
        ("T2\tN 3 60\tAna", "outside its text"),
        ("T2\tN 3\tAna", "not a brat annotation"),
    ],
)
def test_a_wrong_brat_line_is_named(inputs, line, cause):
    inputs.save("n.txt", "Pt Ana left")
    inputs.save("n.ann", f"T1\tN 0 2\tPt\n{line}\n")
    message = inputs.refusal_of()
    assert message.startswith("in/n.ann, line 2: ")
    assert cause in message
    assert "Ana" not in message


def test_an_empty_ann_says_none_and_a_missing_one_says_nothing(inputs):
    for name, content in {"a.txt": "One", "a.ann": "", "b.txt": "Two"}.items():
        inputs.save(name, content)
    assert [note.spans for note in inputs.read()] == [(), None]
    assert inputs.read(inputs.folder / "a.txt") == inputs.read(inputs.folder / "a.ann") == [Note("a", "One", spans=())]
    inputs.save("c.ann", "")
    assert "c.ann: has no .txt" in inputs.refusal_of()


def i2b2(text, start, end, root="deIdi2b2"):
    tag = f'<NAME id="P0" start="{start}" end="{end}" text="Ana Ruiz" TYPE="PATIENT" comment=""/>'
    return f"<{root}><TEXT><![CDATA[{text}]]></TEXT><TAGS>{tag}</TAGS></{root}>"


def test_i2b2_2014_has_its_patient_in_its_name_and_meddocan_has_not(inputs):
    assert inputs.notes("220-01.xml", i2b2("\nPt Ana\nRuiz", 4, 12)) == [
        Note("220-01", "\nPt Ana\nRuiz", "220", (Span(4, 12, "PATIENT"),))
    ]
    assert inputs.notes("S04-1.xml", i2b2("Ana Ruiz", 0, 8, "MEDDOCAN"))[0].patient is None


@pytest.mark.parametrize(("end", "text"), [(11, "Pt\nAna\nRuiz"), (13, "Pt\r\nAna\r\nRuiz")])
def test_xml_line_ends_are_those_that_the_offsets_count(inputs, end, text):
    (note,) = inputs.notes("n.xml", i2b2("Pt\r\nAna\r\nRuiz", text.index("Ana"), end))
    assert (note.text, note.spans) == (text, (Span(text.index("Ana"), end, "PATIENT"),))


def test_an_i2b2_tag_that_misses_its_quote_is_refused(inputs):
    assert "does not match" in inputs.refusal("n.xml", i2b2("Pt Ana Ruiz left", 4, 12))


def test_i2b2_2006_offsets_count_the_text_without_its_tags(inputs):
    content = """<ROOT>
    <RECORD ID="007"><TEXT>
A &amp; E: <PHI TYPE="PATIENT">Ana Ruiz</PHI> on <PHI TYPE="DATE">3/4</PHI></TEXT>
    </RECORD><RECORD ID="8"><TEXT>Fine.</TEXT></RECORD></ROOT>"""
    first, second = inputs.notes("train.xml", content)
    assert (first.id, first.text) == ("007", "\nA & E: Ana Ruiz on 3/4")
    assert (inputs.quoted(first), second.spans) == ([("Ana Ruiz", "PATIENT"), ("3/4", "DATE")], ())
    assert inputs.notes("test.xml", '<ROOT><RECORD ID="1"><TEXT>Ana</TEXT></RECORD></ROOT>')[0].spans is None


RECORDS = "START_OF_RECORD=1||||1||||\nSEEN\nBY ANA RUIZ\n\n||||END_OF_RECORD\n\n"
RECORDS += "START_OF_RECORD=2||||1||||\nFINE\n||||END_OF_RECORD\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("phrases", ["id.phrase", "id-phi.phrase", "gold.phrase"])
def test_physionet_records_get_the_spans_beside_them(inputs, phrases, line_end):
    path = inputs.save("id.text", RECORDS.replace("\n", line_end))
    assert inputs.read(path)[0].spans is None
    inputs.save(phrases, f"1 1 8 16 HCPName ANA RUIZ{line_end}")
    first, second = inputs.read()
    assert (first.id, first.patient, inputs.quoted(first), second.spans) == ("1-1", "1", [("ANA RUIZ", "HCPName")], ())
    assert inputs.read(path) == [first, second]


def test_physionet_faults_are_named(inputs):
    assert "line 1: the record has no" in inputs.refusal("id.text", RECORDS.replace("||||END_OF_RECORD", "", 1))
    assert "holds only spans" in inputs.refusal("id.phrase", "9 1 0 4 Date SEEN\n")
    assert "id.phrase, line 1: a span is of a record" in inputs.refusal("id.text", RECORDS)


@pytest.mark.parametrize("tags", ["B-P I-P B-P O", "I-P I-P B-P O", "B-P E-P S-P O", "B-P L-P U-P O"])
def test_conll_tag_schemes_give_the_same_spans(inputs, tags):
    rows = "".join(
        f"{token} NN I-NP {tag}\n" for token, tag in zip(["Ana", "Ruiz", "Lee", "#"], tags.split(), strict=True)
    )
    first, second = inputs.notes(
        "n.conll", f"-DOCSTART- -X- -X- O\n\n# a comment\n{rows}\nBye X X O\n-DOCSTART- O\n\nFine X X O\n"
    )
    assert (first.text, inputs.quoted(first)) == ("Ana Ruiz Lee #\nBye", [("Ana Ruiz", "P"), ("Lee", "P")])
    assert (second.text, second.spans) == ("Fine", ())


def test_a_quote_with_its_line_ends_left_in_is_read(inputs):
    inputs.save("n.txt", "Pt Ana\n\nRuiz saw Lee")
    inputs.save("n.ann", "T1\tN 3 12\tAna\n\nRuiz\nT2\tN 17 20\tLee\n")
    assert inputs.read()[0].spans == (Span(3, 12, "N"), Span(17, 20, "N"))


def test_an_i2b2_2006_record_may_give_its_smoking_status_first(inputs):
    content = '<ROOT><RECORD ID="1">\n<SMOKING STATUS="UNKNOWN"></SMOKING>\n<TEXT>Pt Ana</TEXT></RECORD></ROOT>'
    assert inputs.notes("n.xml", content) == [Note("1", "Pt Ana")]


def test_physionets_own_folder_is_read_with_dates_and_without_its_scrubbed_copy(inputs):
    record = "START_OF_RECORD=1||||2||||10/02/2001||||\nDr. {}\n||||END_OF_RECORD\n"
    inputs.save("id.text", record.format("Lee"))
    inputs.save("id.res", record.format("[**Name**]"))
    inputs.save("id.deid", "Patient 1  Note 2\n4  4  7\n")
    inputs.save("id-phi.phrase", "1 2 4 7 HCPName Lee\n")
    assert inputs.read() == [Note("1-2", "Dr. Lee\n", "1", (Span(4, 7, "HCPName"),), {"date": "10/02/2001"})]
