"""Keys must give the same surrogates for ever. A change that fails here belongs in a new version of the scheme."""

import hashlib

import pytest

from apps.surrogates.core.keys import load_key
from tests.surrogates.marking import KEYS, marked, release

NOTES = {
    "en": (
        "[PATIENT:Dana Quillford], [AGE:93], MRN [MRN:4471920], SSN [SSN:123-45-6789], of [STREET:14 Elm St, Apt 2B], "
        "[CITY:Quincy], [STATE:MA] [ZIP:02169], a retired [PROFESSION:welder] from [COUNTRY:Peru]. Seen "
        "[DATE:March 3rd, 2021] at [HOSPITAL:Harlow General Hospital] by Dr. [DOCTOR:T. Brill]. Son [NAME:Bob], "
        "[PHONE:617-555-0142], [EMAIL:bquillford@gmail.com], [URL:harlow.org/a1], [IPADDR:10.0.0.1], [BADGE:Qx-77]."
    ),
    "es": (
        "[PATIENT:Íñigo Muñárriz Gil], DNI [ID:12345678Z], [CALLE:C/ del Abedul 5, 2º B], [TERRITORIO:28905] "
        "[TERRITORIO:Getafe] ([TERRITORIO:Madrid]). Ingresa el [FECHAS:3 de abril de 2016] en el "
        "[HOSPITAL:Hospital Torrecárdenas]. Dra. [DOCTOR:Ana de la Vega], [PHONE:91 336 87 85]."
    ),
}
DIGESTS = {"en": "df05d8e34f6215fe", "es": "f4198554e54914c3"}


@pytest.mark.parametrize("language", NOTES)
def test_the_first_schemes_surrogates_and_ids_have_not_changed(language):
    notes = [marked(NOTES[language], patient=str(number)) for number in range(200)]
    results = [release([note], KEYS[0], language)[0] for note in notes]
    written = "\n".join(f"{result.note.id} {result.note.patient} {result.note.text}" for result in results)
    assert hashlib.sha256(written.encode()).hexdigest()[:16] == DIGESTS[language]


def test_a_passphrase_still_gives_the_same_key(tmp_path):
    (tmp_path / "key").write_text("correct horse battery staple")
    assert load_key(tmp_path / "key").fingerprint == "15de55eec21e"
