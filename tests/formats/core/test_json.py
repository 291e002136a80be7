import json

import pytest

from apps.corpora.core.notes import Note, Span


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def test_no_spans_differs_from_no_annotation(inputs):
    notes = inputs.notes("n.jsonl", lines({"text": "a"}, {"text": "b", "spans": []}, {"text": "c", "spans": None}))
    assert [note.spans for note in notes] == [None, (), None]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "Pt Ana", "spans": [{"start": 3, "end": 9, "label": "N"}]}', "outside its text"),
        ('{"text": "Pt Ana", "spans": [{"start": -1, "end": 2, "label": "N"}]}', "outside its text"),
        ('{"text": "Pt Ana", "spans": [{"start": 3, "end": 3, "label": "N"}]}', "does not end after"),
        ('{"text": "Pt Ana", "spans": [{"start": 3.5, "end": 6, "label": "N"}]}', "whole numbers"),
        ('{"text": "Pt Ana", "spans": [{"start": 3, "end": 6}]}', "no label"),
        ('{"text": "Pt Ana", "spans": [{"start": 0, "end": 2, "label": "N", "text": "Ana"}]}', "does not match"),
        ('{"text": "Pt Ana", "spans": "Ana"}', "must be a list"),
        ('{"text": "Pt Ana", "meta": {"shift_days": "soon"}}', "whole number of days"),
        ('{"text": "Pt Ana \\ud83d"}', "lone surrogate"),
        ('{"text": "Pt Ana"', "not valid JSON"),
        ('{"text": "Pt Ana', "not valid JSON"),
        ("Pt Ana", "not valid JSON"),
        ('{"text": 5}', "must be a string"),
        ('{"id": "n2"}', 'no "text" field'),
        ('["Pt Ana"]', "must be a JSON object"),
        ('{"id": "n1", "text": "Pt Ana"}', "different text at n.jsonl, line 1"),
    ],
)
def test_a_broken_line_is_named_with_its_cause_and_without_its_text(inputs, line, cause):
    message = inputs.refusal("n.jsonl", f'{{"id": "n1", "text": "Fine."}}\n{line}\n{{"text": "Fine too."}}\n')
    assert message.startswith("n.jsonl, line 2: ")
    assert cause in message
    assert "Ana" not in message


def test_lines_are_counted_through_a_long_file(inputs):
    assert "line 3001:" in inputs.refusal("n.jsonl", lines(*[{"text": "word " * 20}] * 3000) + "{oops}\n")


def test_repeats_and_missing_patients_are_reported(inputs):
    records = [{"id": 1, "text": "a", "patient": 7}, {"id": 1, "text": "a", "patient": 7}, {"id": 2, "text": "a"}]
    assert [(note.id, note.patient) for note in inputs.notes("n.jsonl", lines(*records))] == [("1", "7"), ("2", None)]
    assert (inputs.report.duplicate_texts, inputs.report.without_patient) == (1, 1)
    assert "Repeated notes (same id and text), kept once: 1 (n.jsonl, line 2)." in inputs.report.notices


def test_made_ids_depend_on_neither_file_nor_order_and_lose_no_note(inputs):
    first = inputs.notes("a.jsonl", lines({"text": "a"}, {"text": "b"}, {"text": "a"}))
    second = inputs.notes("b.csv", "text\nb\na\na\n")
    assert len({note.id for note in first}) == 3
    assert {(note.id, note.text) for note in first} == {(note.id, note.text) for note in second}


def test_notices_do_not_grow_with_the_input(inputs):
    inputs.notes("n.jsonl", lines(*[{"text": "a"}] * 2000))
    assert len(inputs.notices) < 300


def test_labels_are_renamed_or_dropped_but_counted_as_given(inputs):
    record = {"text": "Ana Lee", "spans": [[0, 3, "PT"], [0, 3, "pat"], [4, 7, "X"]]}
    (note,) = inputs.notes("n.jsonl", lines(record), label_map={"PT": "PATIENT", "PAT": "PATIENT", "X": None})
    assert note.spans == (Span(0, 3, "PATIENT"),)
    assert inputs.report.labels == {"PT": 1, "pat": 1, "X": 1}


def test_what_cannot_be_stored_is_replaced_only_on_request_and_moves_no_offset(inputs):
    content = lines({"text": "\0\ud83d Ana", "spans": [[3, 6, "N"]]})
    (note,) = inputs.notes("n.jsonl", content, repair=True)
    assert (note.text, inputs.quoted(note)) == ("\ufffd\ufffd Ana", [("Ana", "N")])
    assert "NUL" in inputs.refusal("n.jsonl", lines({"text": "a\0"}), allow_nul=False)


RECORDS = [
    {"Note ID": "1", "Patient_ID": "p", "NOTE_TEXT": "Pt Ana " * 20_000, "ward": "A"},
    {"Note ID": "2", "Patient_ID": "p", "NOTE_TEXT": "b"},
]
BARE = [{key: value for key, value in record.items() if key != "Patient_ID"} for record in RECORDS]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=2),
        json.dumps({"exported": "today", "notes": RECORDS, "count": 2}),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps({"Patient_ID": "p", "Notes": BARE}),
        json.dumps([{"notes": BARE, "Patient_ID": "p"}]),
    ],
    ids=["list", "wrapped", "one after another", "under a patient", "under patients"],
)
def test_records_are_found_however_they_are_laid_out(inputs, content):
    assert inputs.notes("n.json", content) == [
        Note("1", "Pt Ana " * 20_000, "p", None, {"ward": "A"}),
        Note("2", "b", "p"),
    ]


def test_offsets_that_have_slipped_are_pointed_out(inputs):
    inputs.notes("n.jsonl", lines({"text": "🙂 Pt Ana Ruiz left", "spans": [{"start": 6, "end": 14, "label": "N"}]}))
    assert "offsets may be wrong" in inputs.notices


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("🙂 Pt Ana Ruiz", 6, 14),
        ("🙂 Pt Ana Ruiz left", 6, 14),
        ("🙂 Pt Ana Ruiz left", 5, 13),
        ("Pt\r\nAna Ruiz left", 3, 11),
        ("Pt\r\nAna Ruiz left", 4, 12),
        ("🙂🙂\r\nAna Ruiz.", 5, 13),
    ],
)
@pytest.mark.parametrize("key", ["label", "entities"])
def test_doccano_offsets_land_on_the_name_however_they_were_counted(inputs, key, text, start, end):
    span = [start, end, "N"] if key == "label" else {"start_offset": start, "end_offset": end, "label": "N"}
    (note,) = inputs.notes("n.jsonl", lines({"id": 1, "text": text, key: [span], "Comments": []}))
    assert (note.text, inputs.quoted(note), note.meta, inputs.report.format) == (
        text,
        [("Ana Ruiz", "N")],
        {},
        "doccano",
    )


def test_a_class_under_label_is_metadata(inputs):
    (note,) = inputs.notes("n.jsonl", lines({"text": "a", "label": ["urgent"]}))
    assert (note.spans, note.meta) == (None, {"label": ["urgent"]})


def test_only_what_prodigy_accepted_is_annotation(inputs):
    task = {"text": "Ana", "_task_hash": 1, "tokens": [], "meta": {"patient_id": "p"}}
    spans = {"spans": [{"start": 0, "end": 3, "label": "N"}]}
    notes = inputs.notes(
        "n.jsonl",
        lines(*({**task, **spans, "answer": a} for a in ("accept", "reject", "ignore")), {**task, "answer": "accept"}),
    )
    assert [note.spans for note in notes] == [(Span(0, 3, "N"),), None, None, ()]
    assert (notes[0].patient, notes[0].meta) == ("p", {})


def annotation(start, end, quote, **more):
    value = {"start": start, "end": end, "text": quote, "labels": ["N"]}
    return {"result": [{"type": "labels", "value": value}, {"type": "relation"}, {"value": {"choices": ["x"]}}], **more}


def task(*annotations, **more):
    return json.dumps([{"id": 9, "data": {"letter_body": "🙂 Ana\nRuiz saw Lee"}, "annotations": annotations, **more}])


@pytest.mark.parametrize("shift", [0, 1], ids=["code points", "UTF-16"])
def test_label_studio_quotes_decide_the_offsets(inputs, shift):
    (note,) = inputs.notes("n.json", task(annotation(2 + shift, 10 + shift, "Ana\\nRuiz")))
    assert (note.id, note.spans) == ("9", (Span(2, 10, "N"),))


def test_label_studio_annotators_are_joined_unless_one_is_chosen(inputs):
    ana, lee = annotation(2, 5, "Ana", completed_by=1), annotation(15, 18, "Lee", completed_by={"id": 2})

    def words(content, **options):
        (note,) = inputs.notes("n.json", content, **options)
        return note.spans and [word for word, _ in inputs.quoted(note)]

    assert words(task(ana, lee)) == ["Ana", "Lee"]
    assert "several annotators" in inputs.notices
    assert words(task(ana, lee), annotator="2") == ["Lee"]
    assert words(task({**ana, "ground_truth": True}, lee)) == ["Ana"]
    assert words(task({**ana, "was_cancelled": True})) is None
    assert words(task(predictions=[lee])) is None
    assert words(task(predictions=[lee]), annotator="predictions") == ["Lee"]


@pytest.mark.parametrize(
    "document",
    [
        {
            "asets": [
                {"type": "ENAMEX", "attrs": ["type"], "annots": [[3, 6, "PERSON"]]},
                {"type": "lex", "attrs": [], "annots": [[0, 2]]},
            ]
        },
        {
            "version": 2,
            "asets": [
                {"type": "ENAMEX", "hasID": True, "attrs": [{"name": "type"}], "annots": [[3, 6, "a1", "PERSON"]]}
            ],
        },
        {
            "version": 2,
            "asets": [{"type": "PERSON", "annots": [[3, 6]]}, {"type": "COREF", "hasSpan": False, "annots": [["a1"]]}],
        },
    ],
)
def test_mat_json_of_both_versions_gives_only_its_content_tags(inputs, document):
    assert inputs.notes("n1.txt.json", json.dumps({"signal": "Pt Ana", **document})) == [
        Note("n1", "Pt Ana", spans=(Span(3, 6, "PERSON"),))
    ]


def test_a_newer_mat_json_is_refused(inputs):
    assert "versions 1 and 2" in inputs.refusal("n.json", '{"signal": "a", "version": 3}')


def cas(*annotations):
    core = "de.tudarmstadt.ukp.dkpro.core.api"
    fixed = [
        {"%ID": 1, "%TYPE": "uima.cas.Sofa", "sofaID": "_InitialView", "sofaString": "🙂 Pt Ana Ruiz"},
        {"%TYPE": f"{core}.metadata.type.DocumentMetaData", "@sofa": 1, "end": 14, "documentTitle": "visit.txt"},
        *(
            {"%TYPE": f"{core}.segmentation.type.{kind}", "@sofa": 1, "begin": 3, "end": 5}
            for kind in ("Token", "Sentence")
        ),
    ]
    return json.dumps(
        {
            "%TYPES": {},
            "%FEATURE_STRUCTURES": [
                *fixed,
                *({"%TYPE": "webanno.custom.PHI", "@sofa": 1, **each} for each in annotations),
            ],
        }
    )


def test_uima_counts_utf16_and_its_tokens_are_no_spans(inputs):
    (note,) = inputs.notes(
        "n.json", cas({"begin": 6, "end": 14, "phiKind": "NAME"}, {"end": 2}, {"begin": 6, "end": 9, "@Governor": 2})
    )
    assert (note.id, note.spans) == ("visit", (Span(0, 1, "PHI"), Span(5, 13, "NAME")))
    assert "splits a character" in inputs.refusal("n.json", cas({"begin": 1, "end": 5}))


def test_an_inception_project_gives_its_curated_copy(inputs):
    inputs.save("exportedproject.json", '{"name": "Project"}')
    inputs.save("source/visit.txt", "🙂 Pt Ana Ruiz")
    inputs.save("source/unopened.txt", "Later")
    inputs.save("annotation/visit.txt/INITIAL_CAS.json", cas())
    inputs.save("annotation/visit.txt/bo.json", cas({"begin": 6, "end": 9}))
    inputs.save("curation/visit.txt/CURATION_USER.json", cas({"begin": 6, "end": 14}))
    assert [(note.id, note.spans) for note in inputs.read()] == [("visit", (Span(5, 13, "PHI"),)), ("unopened", None)]
    assert inputs.read(annotator="bo")[0].spans == (Span(5, 8, "PHI"),)


def test_label_studios_short_export_repeats_a_task_for_each_annotator(inputs):
    spans = [{"start": start, "end": start + 3, "labels": ["N"]} for start in (0, 4)]
    rows = [
        {"id": 1, "text": "Ana Lee", "tags": [span], "annotator": n, "annotation_id": n} for n, span in enumerate(spans)
    ]
    assert inputs.notes("n.json", json.dumps(rows)) == [Note("1", "Ana Lee", spans=(Span(0, 3, "N"), Span(4, 7, "N")))]
    assert inputs.notes("n.json", json.dumps(rows), annotator="1")[0].spans == (Span(4, 7, "N"),)


def test_some_doccano_releases_call_the_text_data(inputs):
    assert inputs.notes("n.jsonl", lines({"id": 1, "data": "Ana", "label": [[0, 3, "N"]]})) == [
        Note("1", "Ana", spans=(Span(0, 3, "N"),))
    ]


@pytest.mark.parametrize("cut", ['{"text":', '{"text": "b", "spans": ['])
def test_a_line_that_is_cut_before_a_value_is_the_one_named(inputs, cut):
    assert "line 2: not valid JSON" in inputs.refusal("n.jsonl", f'{{"text": "a"}}\n{cut}\n' + '{"text": "c"}\n' * 2)
