from pathlib import Path

import pytest

from tests.releases.test_deidentify import lines, run, write
from tests.surrogates.marking import marked

__all__ = ["run"]

FIRST = "jan.jsonl --from-spans --key-file site.key --answer-key jan.answers --out jan.out"
EARLIER = "--earlier jan.jsonl jan.out jan.answers"
NEXT = "feb.jsonl --from-spans --key-file site.key --out feb.out"


def save(path, source, id="n1"):
    note = marked(source)
    write(path, {"id": id, "patient": "p1", "text": note.text, "spans": [span.as_dict() for span in note.spans]})


def test_a_surrogate_stays_when_its_real_namesake_turns_up_and_earlier_names_are_scanned_for(run):
    save("jan.jsonl", "[PATIENT:Vennick] saw [DOCTOR:Quillford]")
    run(FIRST)
    surrogate = lines("jan.out")[0]["text"].split()[0]
    save("feb.jsonl", f"[PATIENT:Vennick] saw Dr. [DOCTOR:{surrogate}] and Dr. Quillford")
    run(NEXT)
    assert lines("feb.out")[0]["text"].split()[0] != surrogate
    status, said = run(f"{NEXT} {EARLIER}")
    (note,) = lines("feb.out")
    assert (status, note["patient"]) == (0, lines("jan.out")[0]["patient"])
    assert note["text"].split()[0] == surrogate != note["text"].split()[3]
    assert "may still be in the release: 1." in said


def test_a_patient_keeps_a_random_id(run):
    save("jan.jsonl", "[PATIENT:Vennick] came")
    save("feb.jsonl", "[PATIENT:Vennick] left", "n2")
    run(f"{FIRST} --policy safe-harbor")
    Path("jan.answers").write_text(Path("jan.answers").read_text(), encoding="utf-16", newline="\r\n")
    run(f"{NEXT} --policy safe-harbor {EARLIER}")
    assert [note["patient"] for note in lines("feb.out")] == [lines("jan.out")[0]["patient"]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (f"feb.jsonl --out feb.out {EARLIER}", "needs the key"),
        (f"feb.jsonl --key-file other.key --out feb.out {EARLIER}", "another key"),
        (f"{NEXT} --earlier feb.jsonl jan.out jan.answers", "does not fit"),
        (f"{NEXT} --earlier jan.jsonl jan.jsonl jan.answers", "not in the earlier release"),
        (f"{NEXT} --earlier jan.jsonl jan.out jan.out", "is not an answer key"),
        (f"{NEXT} --earlier jan.jsonl jan.out empty", "lists no note"),
        (f"{NEXT} --earlier jan.jsonl jan.out missing", "cannot be read"),
        (f"{NEXT} --answer-key jan.answers {EARLIER}", "is the answer key of earlier run 1"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(run, arguments, cause):
    save("jan.jsonl", "[PATIENT:Vennick] came")
    save("feb.jsonl", "[PATIENT:Vennick] left")
    Path("empty").touch()
    Path("other.key").write_text("another long passphrase")
    run(FIRST)
    status, said = run(arguments)
    assert (status, Path("feb.out").exists()) == (1, False)
    assert cause in said
