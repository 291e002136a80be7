"""The names that patient tables and staff rosters give their columns, as `plain` gives them and best first."""

from apps.formats.core.people_tables import Roster


def _names(own: str, prefixes: str) -> list[str]:
    """Each name by itself and after each prefix, as in `PAT_FIRST_NAME`."""
    return [prefix + name for prefix in ("", *prefixes.split()) for name in own.split()]


def _name_roles(prefixes: str) -> dict[str, list[str]]:
    return {
        "name": _names("name fullname displayname nombrecompleto nombre", prefixes),
        "first_name": _names("firstname first givenname givennames given forename forenames fname namefirst", prefixes),
        "middle_name": _names("middlename middle middleinitial mname", prefixes),
        "last_name": _names(
            "lastname last familyname family surname lname namelast apellidos apellido apellido1 primerapellido",
            prefixes,
        ),
        "second_last_name": _names("secondlastname secondsurname apellido2 segundoapellido", prefixes),
        "maiden_name": _names("maidenname maiden birthname", prefixes),
        "other_names": _names(
            "othernames names aliases alias nickname preferredname previousname formername aka", prefixes
        ),
    }


PATIENTS = Roster(
    "patients",
    "Patient",
    {
        "id": _names(
            "patient patientid personid patid subjectid ptid patientkey patientnum idpaciente paciente id", ""
        ),
        **_name_roles("patient pat pt"),
        "record_number": _names(
            "mrn mrnid mrns recordnumber recordnumbers medicalrecordnumber medicalrecordno hospitalnumber chartnumber "
            "identifiers nhc nhsnumber personsourcevalue",
            "patient pat",
        ),
        "birth_date": _names(
            "birthdate dateofbirth dob birthdatetime birthday born fechanacimiento fechadenacimiento", "patient pat"
        ),
        "study_id": _names("studyid researchid pseudonym pseudoid releasedid", ""),
        "shift_days": _names("shiftdays dateshift dateshiftdays shift dayshift daysshift offsetdays dateoffset", ""),
    },
    ("id",),
    "patient id",
)

_STAFF = "staff provider prov employee clinician doctor physician practitioner"
STAFF = Roster(
    "staff",
    "Practitioner",
    {
        "id": [*_names("id", _STAFF), "npi", "userid"],
        **_name_roles(_STAFF),
        "name": [*_name_roles(_STAFF)["name"], *_STAFF.split()],
    },
    ("name", "last_name"),
    "names",
)
