"""How copies differ: in a secret tenth, consistently, and never in dates or ages."""

import hashlib
import re
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.base.core.errors import ClinSynthError
from apps.corpora.core.people import PatientRecord
from apps.disclosures.core.fingerprints import tenth
from apps.disclosures.core.fingerprints.marking import mark_patient, with_marks
from apps.disclosures.core.fingerprints.matching import MarkedNote, probes
from apps.disclosures.core.fingerprints.reading import Pair
from apps.surrogates.core.check_digits import luhn
from apps.surrogates.core.language import groups
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS
from apps.surrogates.core.spelling import tokens
from tests.surrogates.marking import KEYS, marked, release
from tests.surrogates.test_first_scheme import NOTES


def copy(notes, recipient="a", key=KEYS[0], language="en", policy=DEFAULT_POLICY, released=None, **options):
    """What the release has in each span, what the copy has there, and the marking."""
    released = released or release(notes, key, language, policy)
    pairs = [Pair(note.text, one) for note, one in zip(notes, released, strict=True)]
    settings = {"key": key, "patient": notes[0].patient, "recipient": recipient, "language": language, "policy": policy}
    result, before, after = mark_patient(pairs, **settings, **options), [], []
    for one, marks in zip(released, result.marks, strict=True):
        for change in one.replacements:
            start, end = change.released_start, change.released_end
            own = [m._replace(start=m.start - start, end=m.end - start) for m in marks if start <= m.start < end]
            before.append(one.note.text[start:end])
            after.append(with_marks(before[-1], own))
    return before, after, result


@pytest.fixture
def everything_marked(monkeypatch):
    monkeypatch.setattr(tenth, "ONE_IN", 1)


def copies(source, count=12, **options):
    return [copy([marked(source)], key=key, **options)[:2] for key in KEYS[:count]]


@pytest.mark.parametrize("language", NOTES)
def test_copies_differ_in_the_same_tenth_and_never_in_dates_or_ages(language):
    differing = Counter()
    for number in range(40):
        note = marked(NOTES[language], patient=str(number))
        (base, one, first), (_, other, second) = (copy([note], name, language=language) for name in "ab")
        assert first.tenth == second.tenth
        changed = [[at for at, text in enumerate(own) if text != base[at]] for own in (one, other)]
        assert changed[0] == changed[1]
        differing.update(note.spans[at].label for at in changed[0])
    assert differing.keys().isdisjoint({"DATE", "FECHAS", "AGE", "CITY", "STATE", "ZIP", "TERRITORIO"})
    assert {"PATIENT", "DOCTOR", "PHONE"} <= differing.keys()
    assert 0.03 < differing.total() / (40 * len(note.spans)) <= 0.1


def test_the_tenth_is_exact_and_depends_on_the_key():
    note = marked(" ".join(f"[MRN:{4471920 + 1013 * n}]" for n in range(50)))
    chosen = [[a != b for a, b in zip(*copy([note], key=key)[:2], strict=True)] for key in KEYS[:2]]
    assert [sum(own) for own in chosen] == [5, 5]
    assert chosen[0] != chosen[1]


def test_every_form_of_a_name_follows_it(everything_marked):
    source = (
        "[PATIENT:Marta Quillford] [PATIENT:QUILLFORD, MARTA] [PATIENT:M. Quillford] [PATIENT:Ms. Quillford's] "
        "[PATIENT:martaquillford] [EMAIL:mquillford@gmail.com] [EMAIL:marta.quill@gmail.com] [NAME:Hugh Quillford] "
        "[NAME:Quillfords] [URL:https://a.org/quillford] [PATIENT:Quillfrod] [PATIENT:MartaQuillford]"
    )
    for before, after in copies(source):
        first, last = after[0].split()
        key = last.lower().replace("'", "")
        assert set(before[0].split()).isdisjoint([first, last])
        assert after[1:4] == [f"{last}, {first}".upper(), f"{first[0]}. {last}", f"Ms. {last}'s"]
        assert after[4] == first.lower() + key
        assert after[5].startswith(f"{first[0].lower()}{key}@")
        assert after[6].startswith(f"{first.lower()}.{key[:4]}")
        assert after[7].split()[1] == last
        assert after[8] in (f"{last}s", f"{last}es")
        assert after[9].endswith(f"/{last.lower()}")
        # A slip of two letters that are the same does not show.
        assert after[10] == (last if before[10] in before[0] else last[:-2] + last[-1] + last[-2])
        assert after[11].replace("'", "") == first + last.replace("'", "")
        assert name_lists("en").sex_of(first.lower()) != Role.MALE


def test_a_nickname_follows_its_name(everything_marked):
    changed = 0
    for before, after in copies("[PATIENT:Robert Quillford] [PATIENT:Bob]", 25):
        name = after[0].split()[0]
        assert after[1] == name or name in groups("en", "names.nicknames")[after[1].lower()][0]
        changed += after[1] != before[1]
    assert changed > 20


def test_numbers_keep_their_shape_and_checks_however_they_are_written(everything_marked):
    source = (
        "[MRN:0044719-26] [MRN:4471926] [MRN:four four seven one nine two six] [ID:79927398713] [ID:12345678Z] "
        "[PHONE:(617) 555-0142] [PHONE:555-0142] [URL:a.org/4471926]"
    )
    for before, after in copies(source):
        assert all(old != new for old, new in zip(before, after, strict=True))
        assert after[0] == f"00{after[1][:5]}-{after[1][5:]}"
        spoken = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
        assert after[2] == " ".join(spoken[int(digit)] for digit in after[1])
        assert luhn(after[3][:-1]) == after[3][-1]
        assert after[4][-1] == "TRWAGMYFPDXBNJZSQVHLCKE"[int(after[4][:-1]) % 23]
        assert after[5] == before[5][:6] + after[6]
        assert after[7].endswith(after[1])


def test_streets_and_organisations_stay_consistent(everything_marked):
    source = (
        "[STREET:14 Quillford St, Apt 2B] [STREET:QUILLFORD STREET] [STREET:14QuillfordSt] "
        "[HOSPITAL:Harlow General Hospital] [HOSPITAL:HGH] [HOSPITAL:Harlow]"
    )
    changed = Counter()
    for before, after in copies(source):
        number, name = re.fullmatch(r"(\d\d) (.+) St, Apt \d\w", after[0]).groups()
        assert after[1:3] == [f"{name.upper()} STREET", f"{number}{name.replace(' ', '')}St"]
        assert after[3] == f"{after[5]} General Hospital"
        assert after[4] == "".join(word[0] for word in after[3].split())
        changed.update(at for at in (0, 3) if after[at] != before[at])
    assert min(changed[0], changed[3]) >= 8


def test_a_mark_is_never_a_real_word_of_the_patients_even_one_that_was_missed(everything_marked):
    commonest = [name for name, _ in Counter(name_lists("en").shares[Role.SURNAME]).most_common(120)]
    note = marked(f"[PATIENT:Mr. Quillford] was seen by Drs. {', '.join(commonest[::2]).title()}.")
    known = PatientRecord("p1", names=tuple(commonest[1::2]))
    for key in KEYS:
        assert tokens(copy([note], key=key, known=known)[1][0])[-1] not in commonest


def test_later_notes_change_nothing_that_has_left():
    first = marked(NOTES["en"])
    later = marked(NOTES["en"] + " Also [NAME:Ines Quillford], [DOCTOR:Ada Bay], [MRN:9081726].", id="n2")
    for key in KEYS:
        released = release([first, later], key)
        _, then, earlier = copy([first], key=key, released=released[:1])
        _, now, _ = copy([later], key=key, released=released[1:], tenth=earlier.tenth, variants=earlier.variants)
        assert now[: len(then)] == then


def test_placeholders_and_kept_text_are_never_marked(everything_marked):
    note = marked(NOTES["en"])
    assert copy([note], policy=PRESETS["safe-harbor"])[2].marks == [[]]
    before, after, _ = copy([note], policy=PRESETS["limited-data-set"])
    assert [span.label for span, a, b in zip(note.spans, before, after, strict=True) if a == b][:4] == [
        *("AGE", "CITY", "STATE", "ZIP")
    ]


LABELS = st.sampled_from(["PATIENT", "MRN", "PHONE", "STREET", "HOSPITAL", "EMAIL", "URL", "LOCATION", "USERNAME"])
PIECES = "Ana|ruiz|O'Brien|Íñigo|de|la|St|14|0044719|555-0142|one|李|ß|J|²|٣| |,|.|-|@|/|'|\n"
BITS = st.sampled_from(PIECES.split("|"))


@settings(max_examples=150)
@given(st.lists(st.tuples(LABELS, st.lists(BITS, min_size=1, max_size=6).map("".join)), min_size=1, max_size=5))
def test_marks_lie_apart_inside_surrogates_whatever_was_tagged(spans):
    note = marked(" ".join(f"[{label}:{text}]" for label, text in spans))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tenth, "ONE_IN", 1)
        [released], [marks] = release([note]), copy([note])[2].marks
    assert all(one.end <= other.start for one, other in pairwise(marks))
    for mark in marks:
        assert mark.text
        assert any(r.released_start <= mark.start < mark.end <= r.released_end for r in released.replacements)


DIGESTS = {"en": "cc05596458b51751", "es": "85645ba4e623d610"}


@pytest.mark.parametrize("language", NOTES)
def test_the_first_fingerprint_scheme_has_not_changed(language):
    """Copies must trace for ever. A change that fails here belongs in a new version of the scheme."""
    written = []
    for number in range(100):
        note = marked(NOTES[language], patient=str(number))
        _, after, result = copy([note], language=language)
        windows = MarkedNote.of(release([note], language=language)[0].note.text, result.marks[0]).windows()
        written.append(f"{after} {result.tenth.as_dict()} {sorted(probes(windows, KEYS[0]))}")
    assert hashlib.sha256("\n".join(written).encode()).hexdigest()[:16] == DIGESTS[language]


def test_a_newer_schemes_record_is_refused():
    with pytest.raises(ClinSynthError, match="newer ClinSynth"):
        tenth.Tenth.from_dict({**tenth.Tenth().as_dict(), "version": 2})
