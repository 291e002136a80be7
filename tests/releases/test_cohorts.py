import csv
import io
from datetime import date

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.audit.models import Entry
from apps.base.core.errors import InputError
from apps.jobs.models import Job
from apps.releases.core.cohort import Cohort, day_of
from apps.releases.core.patient_lists import Directory, ids_in, ids_in_file
from apps.releases.models import Release
from apps.surrogates.core.policies import PRESETS
from tests.factories import api_for, client_for, note, ward_notes
from tests.releases.making import list_patient, made_by, notes_of, release_of


def test_each_exclusion_is_counted_and_the_cohort_stays_out_of_jobs_and_the_trail(team):
    usual = {"ward": "Wren", "kind": "progress", "date": "2021-03-10", "shift_days": 0}
    changes = {
        "in": {},
        "unlisted": {},
        "elsewhere": {"ward": "Lark"},
        "undated": {"date": "soon"},
        "late": {"date": "2021-04-01"},
        "refuses": {},
        "private": {"kind": " PSYCHOTHERAPY"},
    }
    corpus = team.corpus([note(id, "Well.", f"Pat-{id}", **usual | change) for id, change in changes.items()])
    api = api_for(team.manager)
    api_for(team.officer).post(team.url("api:opt-outs"), {"patients": ["pat-refuses"]})
    cohort = {
        "patients": [*(f"Pat-{id}" for id in changes if id != "unlisted"), "Pat-nobody"],
        "date_field": "date",
        "last_day": "2021-03-31",
        "only": {"ward": ["Wren"]},
        "without": {"kind": ["Psychotherapy"]},
    }
    fields = {"source": corpus.id, "layer": corpus.layers.get().id, "cohort": cohort}
    release = made_by(api.post(team.url("api:releases"), fields))
    assert notes_of(release).keys() == {"in"}
    reasons = ("not_listed", "other_metadata", "undated", "outside_window", "opted_out", "excluded_type")
    assert release.selection["excluded"] == dict.fromkeys(reasons, 1)
    page = client_for(team.officer).get(release.get_absolute_url()).text
    assert all(words in page for words in ("Pat-nobody", "Patient opted out", "Outside the dates"))
    records = f"{list(Job.objects.values())} {list(Entry.objects.values())}".lower()
    assert not [secret for secret in ("pat-", "wren", "psychotherapy") if secret in records]


def test_a_window_is_cut_by_shifted_date_unless_the_real_one_is_asked_for(team):
    days = {"shifts-in": "2021-04-10", "shifts-out": "2021-03-10"}
    corpus = team.corpus([note(id, "Well.", "p", date=day, shift_days=-21) for id, day in days.items()])
    march = {"date_field": "date", "first_day": date(2021, 3, 1), "last_day": date(2021, 3, 31)}
    shifted = release_of(team, corpus, cohort=Cohort(**march), keep_meta=["date"])
    assert {id: one.meta for id, one in notes_of(shifted).items()} == {"shifts-in": {"date": "2021-03-20"}}
    real = release_of(team, corpus, cohort=Cohort(**march, by_real_date=True))
    assert notes_of(real).keys() == {"shifts-out"}
    assert "cut by real date" in " ".join(real.selection["cautions"])


def test_the_window_uses_the_shift_that_the_key_gives_the_text(team):
    corpus = team.corpus([note(f"n{n}", "Well.", f"p{n}", date="2021-12-31") for n in range(20)])
    cohort = Cohort(date_field="date", last_day=date(2021, 6, 30))
    everything, early = (
        notes_of(release_of(team, corpus, keep_meta=["date"], cohort=one)) for one in (Cohort(), cohort)
    )
    assert early.keys() == {id for id, one in everything.items() if one.meta["date"] <= "2021-06-30"}


def test_an_uploaded_list_is_not_lost_when_the_form_comes_back(team):
    corpus, client = team.corpus(ward_notes(3)), client_for(team.manager)
    fields = {"source": corpus.id, "spans": corpus.layers.get().id, "policy": "hips"}
    upload = SimpleUploadedFile("cohort.csv", b"name,MRN\r\nOrla,p0\r\nDana,p2\r\n")
    form = client.post(team.url("releases:new"), {**fields, "patient_file": upload, "first_day": "never"}).context[
        "form"
    ]
    client.post(team.url("releases:new"), {**fields, "patients": form["patients"].value()})
    assert notes_of(Release.objects.get()).keys() == {"n0", "n2"}


@pytest.mark.parametrize(
    ("cohort", "reason"),
    [
        ({"patient": ["p0"]}, "no such field"),
        ({"patients": []}, "may not be empty"),
        ({"without": {"type": ["Psychotherapy"]}}, "no metadata field type"),
        ({"last_day": "2021-01-01"}, "name the metadata field"),
    ],
)
def test_a_filter_that_would_do_nothing_is_refused(team, cohort, reason):
    response = api_for(team.manager).post(
        team.url("api:releases"), {"source": team.corpus(ward_notes(1)).id, "cohort": cohort}
    )
    assert (response.status_code, reason in response.text) == (400, True)


def test_a_patient_who_opts_out_later_is_flagged_and_left_out_of_a_new_version(team):
    list_patient(team, "p1", record_numbers=["0044710"])
    release, officer = release_of(team, team.corpus(ward_notes(3))), client_for(team.officer)
    page = officer.post(team.url("releases:opt-outs"), {"patients": "44710\nnot-here"})
    assert page.context["added"].unknown == ["not-here"]
    assert "1 patient in this release opted out" in officer.get(release.get_absolute_url()).text
    second = made_by(api_for(team.manager).post(team.url("api:release-versions", release.id)))
    assert (notes_of(second).keys(), second.selection["excluded"]) == ({"n0", "n2"}, {"opted_out": 1})


def test_the_patient_table_gives_study_ids_and_shifts_unless_it_is_declined(team):
    list_patient(team, "p", study_id="S-01", shift_days=-3)
    corpus = team.corpus([note("n", "Seen [2021-03-14](DATE).", "p")])
    joined, apart = (notes_of(release_of(team, corpus, use_table=use))["n"] for use in (True, False))
    assert (joined.patient_ref, joined.text) == ("S-01", "Seen 2021-03-11.")
    assert apart.patient_ref != "S-01"
    assert (date(2021, 3, 14) - date.fromisoformat(apart.text[5:15])).days % 7 == 0


def test_the_crosswalk_joins_the_release_and_keeps_ids_as_text(team):
    ids = ["=1+1", "007"]
    corpus = team.corpus([note(f"n{id}{n}", "Seen [2021-03-14](DATE).", id) for id in ids for n in range(2)])
    release, api = release_of(team, corpus), api_for(team.manager)
    wanted = {
        (one.source.patient_ref, one.patient_ref, (date.fromisoformat(one.text[5:15]) - date(2021, 3, 14)).days)
        for one in notes_of(release).values()
    }
    book = openpyxl.load_workbook(io.BytesIO(b"".join(api.get(team.url("api:crosswalk", release.id) + "?to=xlsx"))))
    rows = list(book.active.iter_rows(min_row=2))
    assert sorted(tuple(cell.value for cell in row) for row in rows) == sorted(wanted)
    assert {row[0].data_type for row in rows} == {"s"}
    assert Entry.objects.first().details["content"] == "crosswalk"

    random = release_of(team, corpus, policy=PRESETS["safe-harbor"])
    text = b"".join(api.get(team.url("api:crosswalk", random.id) + "?of=notes")).decode()
    table = list(csv.DictReader(io.StringIO(text)))
    assert {(row["patient"], row["shift_days"]) for row in table} == {("'=1+1", ""), ("007", "")}
    assert {row["note"]: row["released_note"] for row in table} == {
        id: n.external_id for id, n in notes_of(random).items()
    }


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        b"17\r\nA 2\r\n\r\n17\r\n",
        b"17, A 2",
        b"17\rA 2",
        '\ufeffPatient ID\n"17"\nA 2'.encode(),
        "Name\tPAT_ID\nÑu\t17\nX\tA 2".encode("utf-16"),
        "Nombre;NHC\nPeña;17\nX;A 2".encode("cp1252"),
        workbook(["Opt-outs in May"], ["Name", "MRN"], ["X", 17.0], ["Y", "A 2"]),
        workbook([17], ["A 2"]),
    ],
    ids=range(8),
)
def test_a_patient_list_is_read_as_people_save_it(content, tmp_path):
    (tmp_path / "list").write_bytes(content)
    assert ids_in_file(tmp_path / "list") == ["17", "A 2"]


@pytest.mark.parametrize(
    "content", [b"17,45\n18,46", b"1.23457E+15", b"PK\3\4damaged", b"\xd0\xcf\x11\xe0\0\0\1", b'"17\n18']
)
def test_a_list_that_could_be_misread_is_refused(content, tmp_path):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(InputError):
        ids_in_file(tmp_path / "list")


def test_ids_above_a_stray_header_are_kept():
    assert ids_in("17\npatient\n18") == ["17", "patient", "18"]


def test_an_ambiguous_id_takes_nobody_in_and_leaves_everybody_out():
    directory = Directory({1: ["007"], 2: ["07"], 3: ["p3", "0042"]})
    taken = directory.surely(["7", "07", "42"])
    assert (taken.patients, taken.unknown) == ({2, 3}, ["7"])
    assert directory.possibly(["7"]).patients == {1, 2}


@pytest.mark.parametrize(
    "value", ["2021-03-04", "2021-03-04T23:59:00+02:00", "4/3/2021 9:30", 20210304, "4 de marzo de 2021"]
)
def test_a_notes_date_is_read_in_the_forms_that_tables_have(value):
    assert day_of(value, day_first=True) == date(2021, 3, 4)
