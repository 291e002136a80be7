import csv
import io
from dataclasses import replace

import pytest

from apps.audit.models import Entry
from apps.readers.making.plans import ReleasePlan
from apps.readers.services.studies import add_corpus
from tests.factories import api_for, client_for, finished
from tests.oversight.approving import approved
from tests.readers.studies import NOTES, Person, leaky_release, leaky_study, results, row, study_of


@pytest.fixture
def study(team):
    return leaky_study(team)


def table(team, study, name):
    answer = client_for(team.manager).get(team.url("readers:table", study.id, name))
    return list(csv.DictReader(io.StringIO(b"".join(answer).decode("utf-8-sig"))))


def test_each_stage_has_its_results_summaries_pools_worst_case_and_effective_leak_rate(team, study):
    ann = Person(team, study, team.add("ann"), internal=study.corpora.all()).begin()
    ann.mark("patient_name", right=2, wrong=1, reason="=1+1").mark("date", wrong=1).finish()
    bo = (
        Person(team, study, team.add("bo"))
        .begin()
        .mark("patient_name", wrong=2)
        .mark("clinician_name", right=1, wrong=2)
    )
    bo.change(1, add=[{"start": len(bo.note(1)["text"]) - 1, "end": len(bo.note(1)["text"]), "label": "date"}])
    bo.finish()

    first = results(team, study)
    names = row(first["results"], reader="Ann", kind="patient_name")
    assert [names[one] for one in ("instances", "leaks", "marks", "found", "chance")] == [8, 3, 3, 2, 3 / 8]
    assert (names["recall"], names["precision"], names["level"]) == pytest.approx((2 / 3, 2 / 3, 0.05 / 4))
    assert (names["side"], names["verdict"]) == ("internal", "not_significant")
    idle, clean = (row(first["results"], reader="Ann", kind=kind) for kind in ("clinician_name", "date"))
    assert (idle["verdict"], idle["precision"], clean["verdict"], clean["recall"]) == (
        "no_marks",
        None,
        "no_leaks",
        None,
    )
    assert row(first["results"], reader="Bo", kind="date")["strays"] == 1

    overall = row(first["summaries"], by="overall")
    assert [overall[one] for one in ("results", "without_marks", "without_leaks")] == [4, 1, 2]
    assert (overall["recall_mean"], overall["recall_median"], overall["precision_mean"]) == pytest.approx(
        (5 / 12, 1 / 3, 1 / 3)
    )
    assert [row(first["summaries"], name=side)["recall_mean"] for side in ("Internal", "External")] == [1 / 3, 1 / 2]
    pool = row(first["pools"], readers="Ann + Bo", kind="patient_name")
    assert (pool["marks"], pool["found"]) == (4, 2)
    worst = [row(first["risks"], kind=kind)["worst_case_reader"] for kind in ("patient_name", "clinician_name")]
    assert worst == ["Ann", None]
    total = row(first["risks"], kind="all")
    assert [total[one] for one in ("identifiers", "leaks", "found", "effective_leak_rate")] == [18, 4, 3, 3 / 18]
    assert row(results(team, study, 2)["summaries"], by="overall")["recall_minimum"] == 1

    approved(team, study, content="answer-key")
    leaks = api_for(team.officer).get(team.url("api:study-leaks", study.id, 1)).json()["results"]
    assert [one["found_by_readers"] for one in leaks] == [1, 1, 1, 0]
    assert {"reader": "Bo", "confidence": "likely", "reason": ""} in row(leaks, text="Thistlewood")["finds"]
    assert Entry.objects.filter(action="note.list", actor=team.officer.id).exists()

    marks = table(team, study, "marks")
    assert (
        sorted(one["on"] for one in marks if (one["reader"], one["stage"]) == ("Ann", "1"))
        == ["leak"] * 2 + ["surrogate"] * 2
    )
    assert "'=1+1" in {one["reason"] for one in marks}
    assert float(row(table(team, study, "results"), stage="1", reader="Ann", kind="patient_name")["recall"]) == 2 / 3
    assert [len(table(team, study, name)) for name in ("pools", "risks", "leaks", "readers")] == [18, 8, 8, 2]
    assert Entry.objects.filter(action="export.send").count() == 6
    page = client_for(team.officer).get(team.url("readers:results", study.id, 1)).text
    assert all(words in page for words in ("16.67%", "No leaks to find", "No marks", "Nobody was right half the time"))


def test_scripts_the_control_arm_and_the_unfinished_are_labelled_and_stay_out_of_summaries_and_pools(team, study):
    Person(team, study, team.add("quit")).begin().mark("patient_name", right=3).hand_in()
    Person(team, study, team.add("slow")).begin().mark("patient_name", right=3)
    control = Person(team, study, team.add("con"), arm="control").begin()
    texts = " ".join(control.note(number)["text"] for number in range(1, 7))
    assert "Patient: [PATIENT NAME]. Ms Zebedee came on [DATE]." in texts
    control.mark("patient_name", right=3).mark("clinician_name", right=1).finish()

    found = results(team, study)
    readers = {one["reader"]: (one["script"], one["finished"]) for one in found["results"]}
    assert readers == {
        "Quit": (False, False),
        "Con": (False, True),
        "Random script": (True, True),
        "Heuristic script": (True, True),
    }
    assert {one["by"] for one in found["summaries"]} == {"control", "script"}
    assert row(found["summaries"], name="All control readers")["recall_mean"] == 1
    assert (found["pools"], found["risks"], len(found["unfinished"])) == ([], [], 2)
    assert "Not finished, and so left out of every summary: Quit, Slow." in found["warnings"]
    scripted = [(one["marks"], one["leaks"]) for one in results(team, study, 2)["results"] if one["script"]]
    assert scripted == [(3, 3), (1, 1), (0, 0)] * 2
    pages = client_for(team.manager)
    assert "nothing to summarise" in pages.get(team.url("readers:results", study.id, 1)).text
    assert "no rows yet" in pages.get(team.url("readers:table", study.id, "pools")).text
    assert pages.get(team.url("readers:results", study.id, 3)).status_code == 404


def test_a_study_in_which_nothing_leaked_says_so_at_every_stage(team):
    study = study_of(team, leaky_release(team), kinds=["date", "phone"])
    pages = client_for(team.officer)
    page = pages.get(study.get_absolute_url()).text
    assert all(words in page for words in ("readers have nothing to find", "No leaks", "None in the gold"))
    Person(team, study).begin().finish()
    assert "there was nothing for them to find" in pages.get(team.url("readers:results", study.id, 2)).text
    assert row(results(team, study)["summaries"], by="overall")["recall_mean"] is None


def test_a_reader_of_several_corpora_has_a_side_for_each_and_pools_stay_within_a_corpus(team, study):
    others = [replace(one, patient=f"x{one.patient}", text=f"{one.text} Again.") for one in NOTES]
    finished(add_corpus(actor=team.manager, study=study, plan=ReleasePlan(leaky_release(team, others, "Clinic"))))
    ward, clinic = study.corpora.all()
    both = Person(team, study, team.add("both"), external=[clinic])
    assert both.begin().api.get(both.url("api:reading-notes", position=2)).status_code == 404
    person = Person(team, study, team.add("two"), internal=[ward], external=[clinic])
    person.begin().mark("clinician_name", right=1, position=2).finish()
    both.finish()
    found = results(team, study)
    assert [row(found["summaries"], by="corpus", name=name)["recall_mean"] for name in ("Ward", "Clinic")] == [0, 1 / 4]
    assert row(found["summaries"], name="Internal")["results"] == 2
    assert {(one["corpus"], one["readers"]) for one in found["pools"] if one["size"] > 1} == {("Clinic", "Both + Two")}
