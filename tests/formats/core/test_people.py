import json
from datetime import date

import openpyxl
import pytest

from apps.base.core.errors import InputError
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.formats.core.people import PeopleOptions, preview_patients, read_patients, read_staff

ANA = PatientRecord("007", ("Ana Ruiz",), ("00123",), date(1950, 1, 31), {"sex": "F"}, "S1", -35)
HEADER = ["PAT_ID", "Pat First Name", "pat_last_name", "MRN", "DOB", "sex", "study_id", "shift_days"]


def patients(inputs, content, **options):
    return list(read_patients(inputs.save("patients.csv", content), PeopleOptions(**options)))


def test_any_kind_of_table_gives_the_same_patient(inputs):
    row = ["007", "Ana", "Ruiz", "00123", "1950-01-31", "F", "S1", "-35"]
    book = openpyxl.Workbook()
    for each in (["Patients"], HEADER, [*row[:4], date(1950, 1, 31), "F", "S1", -35]):
        book.active.append(each)
    book.save(inputs.folder / "p.xlsx")
    inputs.save("p.txt", f"{';'.join(HEADER)}\r\n{';'.join(row)}\r\nTotal;;;;;;;-35", "utf-16")
    inputs.save("p.json", json.dumps([dict(zip(HEADER, row, strict=True))]))
    assert [list(read_patients(path)) for path in inputs.folder.iterdir()] == [[ANA]] * 3


@pytest.mark.parametrize(
    "born",
    [
        "1950-01-31 00:00:00",
        "31/01/1950",
        "1/31/1950",
        "31.1.1950",
        "19500131",
        "31-JAN-1950",
        "January 31st, 1950",
        "31 de enero de 1950",
    ],
)
def test_a_birth_date_with_one_reading_is_read(inputs, born):
    assert patients(inputs, f"id;dob\n1;{born}\n")[0].birth_date == date(1950, 1, 31)


def test_the_order_of_day_and_month_is_never_guessed(inputs):
    table = "id,dob\n1,03/04/1950\n"
    with pytest.raises(InputError, match="line 2: a birth date could have its day or its month first"):
        patients(inputs, table)
    assert patients(inputs, table, date_order="mdy")[0].birth_date == date(1950, 3, 4)
    assert patients(inputs, table + "2,25/12/1960\n")[0].birth_date == date(1950, 4, 3)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,31/01/50,,", "either century"),
        ("1,25/12/1960,,\n2,12/25/1960,,", "line 3: a birth date is no day"),
        ("1,,,1.5", "whole number of days"),
        ("1,,,3\n1,,,4", "line 3: conflict"),
        ("1,,S1,\n2,,S1,", "same study id"),
        (",1950-01-31,,", "no patient id"),
    ],
)
def test_a_doubtful_patient_table_is_refused(inputs, rows, cause):
    with pytest.raises(InputError, match=cause):
        patients(inputs, f"id,dob,study_id,shift_days\n{rows}\n")


def test_a_patients_rows_add_up(inputs):
    first, second = patients(
        inputs, 'patient,name,mrn,alias\n1,"Ruiz, Ana",11,Nan\n2,Bo Null,22,NULL\n1,Ana Lee,33;44,\n'
    )
    assert (first.names, first.record_numbers, second.names) == (
        ("Ruiz, Ana", "Nan", "Ana Lee"),
        ("11", "33", "44"),
        ("Bo Null",),
    )


def test_spanish_headers_and_a_record_number_as_the_only_id(inputs):
    assert patients(inputs, "NHC;Nombre;Apellidos\n012;Ana;Ruiz Gil\n") == [
        PatientRecord("012", ("Ana Ruiz Gil",), ("012",))
    ]


def test_columns_are_shown_and_can_be_chosen(inputs):
    path = inputs.save("p.csv", "pk,who,a,b\n1,Ana Ruiz,x,y\n")
    failed = preview_patients(path)
    assert ("patient id" in failed.error, failed.report.columns) == (True, ["pk", "who", "a", "b"])
    options = PeopleOptions(columns={"id": "pk", "name": "who"}, attribute_columns=("b",))
    assert PeopleOptions.from_dict(json.loads(json.dumps(options.as_dict()))) == options
    assert preview_patients(path, options).people == [PatientRecord("1", ("Ana Ruiz",), attributes={"b": "y"})]


def test_a_roster_gives_each_name_once(inputs):
    path = inputs.save("s.csv", "PROV_ID,PROV_NAME,Role\n01,Bo Lee,MD\n01,Bo Lee,MD\n02,,RN\n")
    assert list(read_staff(path)) == [StaffRecord("Bo Lee", "01", {"Role": "MD"})]


def test_a_fhir_bundle_gives_patients_and_staff(inputs):
    names = [
        {"use": "maiden", "given": ["Ana"], "family": "Gil"},
        {"use": "official", "given": ["Ana", "M"], "family": "Ruiz"},
    ]
    resources = [
        {
            "resourceType": "Patient",
            "id": "p1",
            "name": names,
            "identifier": [{"value": "012"}],
            "birthDate": "1950",
            "gender": "female",
        },
        {"resourceType": "Practitioner", "id": "s1", "name": [{"text": "Bo Lee"}]},
    ]
    path = inputs.save(
        "b.json", json.dumps({"resourceType": "Bundle", "entry": [{"resource": each} for each in resources]})
    )
    attributes = {"birth_year": "1950", "gender": "female"}
    assert list(read_patients(path)) == [PatientRecord("p1", ("Ana M Ruiz", "Ana Gil"), ("012",), None, attributes)]
    assert list(read_staff(path)) == [StaffRecord("Bo Lee", "s1")]
