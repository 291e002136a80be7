"""What the first scheme replaced by mistake: ranks, credentials and types. Correcting it moves nothing else."""

import hashlib

import pytest

from apps.surrogates.core.keys import Key
from tests.surrogates.marking import surrogates, under_many_keys

FORMS = {
    "en": {
        "Jane Doe": [
            *("{}, R.N., B.S.N.", "{} PA-C", "{}, FNP-BC", "{}, OTR/L", "{}, RD, LDN", "{} MS4", "{}, PGY-2"),
            *("{}, M.D., F.A.C.C.", "{}, PsyD", "{} 3rd", "Sister {}", "Lt. Col. {}", "Rabbi {}", "{} family"),
        ]
    },
    "es": {"Luis Pérez": ["D. {}", "Sr. D. {}", "Padre {}", "Dr/a {}"], "Ana Pérez": ["Dª {}", "D.ª {}", "Madre {}"]},
}


@pytest.mark.parametrize(
    ("language", "name", "form"),
    [(language, name, form) for language, names in FORMS.items() for name in names for form in names[name]],
)
def test_ranks_and_credentials_stay_around_the_same_surrogate(language, name, form):
    alone = surrogates(f"[DOCTOR:{name}]", language=language)[0]
    assert surrogates(f"[DOCTOR:{form.format(name)}]", language=language) == [form.format(alone)]


@pytest.mark.parametrize(
    ("language", "written", "real"),
    [
        *(("en", "Doe, RD", "RD"), ("en", "Jane Doe RT", "RT"), ("en", "PT Barnum", "PT"), ("en", "Col, Ana", "Col")),
        *(
            ("en", "SERGEANT ANN", "SERGEANT"),
            ("en", "Ann Aka", "Aka"),
            ("en", "Col Smith", "Col"),
            ("en", "Madam", "Madam"),
            ("en", "Ana Maria Ot", "Ot"),
            ("es", "D. Pérez Gil", "D."),
        ),
    ],
)
def test_the_same_words_are_replaced_where_they_may_be_the_name(language, written, real):
    assert real not in surrogates(f"[DOCTOR:{written}]", language=language)[0].replace(",", "").split()


@pytest.mark.parametrize(
    ("language", "usual", "written"),
    [
        *(("en", "Ian McDonald", "Ian Mc Donald"), ("en", "Ann O'Brien", "Ann O Brien")),
        *(("en", "Ann O'Brien", "Ann OBrien"), ("en", "Ana Ruiz", "Ana Ru\u00adiz"), ("en", "William Doe", "Wm. Doe")),
        *(("es", "Ana Fernández González", "Ana Fdez. Glez."), ("es", "María Pérez", "Mª. Pérez")),
    ],
)
def test_a_split_or_abbreviated_word_follows_its_usual_form(language, usual, written):
    for one, other in under_many_keys(f"[PATIENT:{usual}], [PATIENT:{written}]", language=language):
        assert other == one


@pytest.mark.parametrize(
    ("language", "written", "start", "end"),
    [
        *(("en", "Harlow Dialysis Center", "", " Dialysis Center"), ("en", "Harlow County Jail", "", " County Jail")),
        *(("es", "Colegio Harlow", "Colegio ", ""), ("es", "Hospital Psiquiátrico de Harlow", "Hospital Psiq", "")),
    ],
)
def test_an_organisation_keeps_what_it_does(language, written, start, end):
    for (new,) in under_many_keys(f"[HOSPITAL:{written}]", language=language):
        assert new.startswith(start)
        assert new.endswith(end)
        assert "Harlow" not in new


def test_an_organisation_that_is_named_by_its_type_alone_is_still_replaced():
    assert "Academy" not in surrogates("[HOSPITAL:The Academy]")[0]
    assert "Fire" not in surrogates("[HOSPITAL:Fire Island Clinic]")[0]


def test_a_correction_moves_no_other_surrogate_of_the_first_scheme():
    # Names of one initial draw from one short list, so they often clash.
    corrected = "[DOCTOR:Quentin Quade, RRT] [NAME:Rabbi Quincy Quill] [HOSPITAL:Harlow Dialysis Center]"
    others = "[NAME:Mr. Quirk] [NAME:Mr. Quigley] [NAME:Quinton Quinn] [NAME:Rachel Ross] [HOSPITAL:Tull Clinic]"
    written = [surrogates(f"{corrected} {others}", key=Key(bytes([seed])))[3:] for seed in range(150)]
    assert hashlib.sha256(repr(written).encode()).hexdigest()[:16] == "404d4689583fb08c"
