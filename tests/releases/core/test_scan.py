import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.corpora.core.kinds import Kind
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.releases.core.scan import Scan, Sought
from apps.releases.core.spotting import forms_of, openings, stems_in
from apps.surrogates.core.policies import DEFAULT_POLICY
from apps.taggers.core.tokens import fold, tokenize
from tests.surrogates.marking import marked, release

PIECES = ["0", "7", "12", "00345", "a", "An", "aRu", "iz", "RUIZ", "Ruiz", "MRN", "Ñu", "e\u0301l", "ß", *" -.:\0"]


def found(source, language="en"):
    note = marked(source)
    (released,) = release([note], language=language)
    replaced = [(note.text[each.start : each.end], each) for each in released.replacements]
    scan = Scan(replaced, PatientRecord(""), Sought(DEFAULT_SCHEME, DEFAULT_POLICY), language)
    return [note.text[hit.span.start : hit.span.end] for hit in scan.hits(released, {})]


@pytest.mark.parametrize(
    ("source", "hits"),
    [
        ("Of [CITY:oxford]. The oxford house is cold. Oxford is far.", ["oxford", "Oxford"]),
        ("Of [CITY:Normal]. Normal gait, normal tone. Lives in normal, and likes Normal.", ["normal", "Normal"]),
        ("Of [CITY:Long Beach]; long beach police came.", ["long beach"]),
        ("[PATIENT:Mark Brown] has brown hair. Told mark brown, and then BROWN left.", ["mark brown", "BROWN"]),
        ("[PATIENT:Dana Quillford] is at the Quillfords' home.", ["Quillfords"]),
        ("[PATIENT:Ana Li] [ID:4471920]: seeLiMRN00447-1920, or 00 4471920", ["00447-1920", "00 4471920"]),
    ],
)
def test_what_the_scan_finds(source, hits):
    assert found(source) == hits


def test_a_town_is_found_however_well_known_it_is():
    assert found("Natural de [TERRITORIO:Madrid]. Localidad: Madrid. Vive en madrid.", "es") == ["Madrid", "madrid"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9))
def test_no_place_is_passed_over_at_which_a_form_begins(pieces):
    text = "".join(pieces)
    forms = [*forms_of("Ana Ruiz Ñu Él", Kind.PATIENT_NAME), *forms_of("712345", Kind.IDENTIFIER), "1200345"]
    opened = {next(tokens)[0] for tokens in openings(text, stems_in(text, forms), ())}
    tokens = [(start, end) for start, end in tokenize(text) if text[start].isalnum()]
    for first, (start, _) in enumerate(tokens):
        for last in range(first, len(tokens)):
            joined = "".join(fold(text[slice(*token)]) for token in tokens[first : last + 1]).lstrip("0")
            assert joined not in forms or start in opened
