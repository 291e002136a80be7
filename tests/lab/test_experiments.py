import csv
import io
from dataclasses import replace

import pytest

from apps.audit.models import Entry
from apps.corpora import access as corpora_access
from apps.corpora.models import Layer, Note
from apps.corpora.services import delete_corpus
from apps.demo import lab_steps
from apps.lab import tasks
from apps.lab.models import Analysis, Example, Experiment
from apps.lab.tables import tables_of
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.models import Tagger
from apps.taggers.rule_sets import save_site_rules
from apps.taggers.services import start_evaluation, start_training
from tests.factories import api_for, client_for, finished, note, ward_notes
from tests.oversight.approving import approved

RULES, CRF = {"engine": "rules"}, {"engine": "crf", "settings": {"iterations": 12}}


def layer_of(team, notes, name="Notes"):
    return team.corpus(notes, name).layers.get()


def run(team, gold, *contenders, **plan):
    api = api_for(team.manager)
    job = api.post(team.url("api:experiments"), {"gold": gold.id, "contenders": contenders, **plan}).json()
    assert job.get("state") == "succeeded", job
    return api.get(team.url("api:experiment", job["result"]["experiment"])).json()


def table(team, name, route="lab:experiment-table", subject=None):
    response = client_for(team.manager).get(team.url(route, subject or Experiment.objects.get().id, name))
    return list(csv.DictReader(io.StringIO(b"".join(response).decode("utf-8-sig"))))


def test_an_experiment_runs_the_trainings_that_it_said_and_reports_them_everywhere(team, monkeypatch):
    api, gold, ran = api_for(team.manager), layer_of(team, ward_notes(12)), []
    run_trials = tasks.run_trials
    monkeypatch.setattr(tasks, "run_trials", lambda *given: ran.extend(given[2]) or run_trials(*given))
    plan = {"folds": 2, "by_size": True, "by_iteration": True}
    asked = {"gold": gold.id, "contenders": [RULES, CRF], **plan}
    estimate = api.post(team.url("api:estimate-experiment"), asked).json()
    experiment = run(team, gold, RULES, CRF, **plan)

    assert estimate["trainings"] == sum(bool(trial.split.train) for trial in ran) == 10
    assert estimate["seconds"] is None
    assert api.post(team.url("api:estimate-experiment"), asked).json()["seconds"] > 0
    assert [one["name"] for one in experiment["analyses"]] == ["Rules", "CRF (iterations 12)"]
    assert experiment["warnings"] == []
    rules, crf = (api.get(team.url("api:analysis", one["id"])).json() for one in experiment["analyses"])
    assert crf["scores"]["notes"] == rules["scores"]["notes"] == 12
    assert [point["patients"] for point in crf["trials"]["by_size"]] == [1, 2, 3, 6]
    assert crf["trials"]["by_size"][-1]["f1"] == crf["scores"]["strict"]["f1"]
    steps = crf["trials"]["by_iteration"]
    assert steps[0]["f1"] < steps[-1]["f1"] == crf["scores"]["strict"]["f1"]
    assert (rules["trials"]["time"]["training_seconds"], crf["trials"]["time"]["trainings"]) == (None, 2)
    assert {row["value"] for row in crf["types"]} == {"north", "south"}

    tested = api.get(team.url("api:paired-test"), {"first": rules["id"], "second": crf["id"]}).json()[0]
    assert tested["difference"] == pytest.approx(rules["scores"]["strict"]["f1"] - crf["scores"]["strict"]["f1"])
    assert float(table(team, "paired-tests")[0]["p"]) == tested["p"]
    assert float(table(team, "summary")[1]["strict_f1"]) == crf["scores"]["strict"]["f1"]
    empty = [one["name"] for one in tables_of(Experiment.objects.get()) if not table(team, one["name"])]
    assert set(empty) <= {"terms", "errors"}


def test_a_name_that_only_one_patient_has_is_never_learnt_before_it_is_tested(team):
    words = ["gout", "rash", "cough", "fever", "anemia", "asthma"]
    notes = [
        note(
            f"n{n}-{copy}",
            " ".join(f"[{word}](PATIENT)" if word == own else word for word in words) + " ." * n,
            f"p{n}",
        )
        for n, own in enumerate(words)
        for copy in range(3)
    ]
    assert run(team, layer_of(team, notes), CRF, folds=2)["analyses"][0]["scores"]["strict"]["correct"] == 0


def test_testing_on_patients_who_were_trained_on_is_flagged(team):
    training, gold = layer_of(team, ward_notes(6), "Old"), layer_of(team, ward_notes(4, start=4), "New")
    Layer.objects.filter(id=gold.id).update(suggested_count=2)
    finished(start_training(actor=team.manager, project=team.project, layers=[gold], engine="crf", name="Own"))
    experiment = run(team, gold, RULES, CRF, {"tagger": Tagger.objects.get().id}, training=training.id)
    assert [one["seen_patients"] for one in experiment["analyses"]] == [0, 2, 4]
    page = client_for(team.officer).get(Experiment.objects.get().get_absolute_url()).text
    assert "Own: The tagger was trained on 4 of these 4 patients" in page
    assert page.count("Biased test set") == 1


def test_an_experiment_is_out_of_date_once_its_gold_or_the_site_rules_change(team):
    gold = layer_of(team, ward_notes(2))
    run(team, gold, RULES)
    save_site_rules(actor=team.manager, project=team.project, rules=SiteRules(allowed=("gout",)))
    Layer.objects.filter(id=gold.id).update(fingerprint="another")
    assert Experiment.objects.get().staleness == [
        "The layer “Imported” has changed since.",
        "The rule set “Site rules” has changed since.",
    ]


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        ({"contenders": []}, "Choose from one"),
        ({"contenders": [RULES, RULES]}, "is there twice"),
        ({"contenders": [{}]}, "either an engine"),
        ({"contenders": [{"engine": "crf", "settings": {"l1": "much"}}]}, "l1 takes a number"),
        ({"contenders": [{"engine": "transformer", "settings": {"base_model": "/srv/model"}}]}, "No other path"),
        ({"contenders": [CRF]}, "more patients"),
    ],
)
def test_a_plan_that_cannot_run_is_refused_before_any_job(team, plan, reason):
    gold = layer_of(team, ward_notes(1))
    assert reason in api_for(team.manager).post(team.url("api:experiments"), {"gold": gold.id, **plan}).text
    assert not team.project.jobs.exists()


def test_the_form_estimates_ten_folds_and_reads_only_the_chosen_engines_settings(team):
    fields = {"gold": layer_of(team, ward_notes(12)).id, "1-engine": "crf", "2-engine": "crf", "2-crf.l1": "0.5"}
    client, url = client_for(team.manager), team.url("lab:estimate")
    assert "This is 20 trainings" in client.post(url, fields | {"1-bilstm.epochs": "no number"}).text
    assert "Contender 2: The setting l1 takes" in client.post(url, fields | {"2-crf.l1": "-1"}).text


@pytest.fixture
def evaluated(team):
    marked = "=1+1 <b>Seen</b> by [the mayor](NAME). Call 617-555-0142 or Dr. Quillford."
    notes = [replace(note("@n", marked, "p"), meta={"type": "=A1"}), *(note(n, "Well.", n, type="x") for n in "abc")]
    job = finished(start_evaluation(actor=team.manager, gold=layer_of(team, notes), tagger=None))
    return Analysis.objects.get(evaluation=job.result["evaluation"])


def test_an_evaluations_cells_open_their_examples_and_the_reading_is_audited(team, evaluated):
    client = client_for(team.officer)
    page = client.get(team.url("lab:evaluation", evaluated.evaluation_id), follow=True).text
    missing = next(cell for cell in evaluated.figures["confusion"] if cell["outcome"] == "missing")
    url = team.url("lab:examples", evaluated.id, missing["group"])
    assert url in page
    assert "Quillford</a>" in page

    before = Entry.objects.count()
    examples = client.get(url).text
    assert examples.count("the mayor</mark>") == 1
    assert "&lt;b&gt;Seen" in examples
    assert (Entry.objects.count(), Entry.objects.first().action) == (before + 1, "note.list")
    assert client.get(team.url("lab:examples", evaluated.id, "cell-99")).status_code == 404
    approved(team, evaluated, content="originals")
    (one,) = api_for(team.officer).get(team.url("api:examples", evaluated.id, "leaks")).json()["results"]
    assert one["excerpt"][one["start"] - one["excerpt_start"] :].startswith("the mayor")


def test_text_stays_text_in_a_spreadsheet(team, evaluated):
    errors, types = (table(team, name, "lab:analysis-table", evaluated.id) for name in ("errors", "types"))
    assert (errors[0]["note"], errors[0]["context"][:5], types[0]["value"]) == ("'@n", "'=1+1", "'=A1")
    assert Entry.objects.first().details["content"] == "originals"


def test_someone_who_has_yet_to_annotate_a_note_sees_nothing_of_it(team, evaluated, monkeypatch):
    monkeypatch.setattr(corpora_access, "_BLINDERS", [lambda access: Note.objects.values("pk")])
    client = client_for(team.manager)
    assert "Quillford" not in client.get(evaluated.get_absolute_url()).text
    assert "mayor" not in client.get(team.url("lab:examples", evaluated.id, "leaks")).text
    assert table(team, "errors", "lab:analysis-table", evaluated.id) == []


def test_taggers_scored_on_different_notes_cannot_be_paired(team, evaluated):
    other = run(team, layer_of(team, ward_notes(3)), RULES)["analyses"][0]["id"]
    answer = api_for(team.manager).get(team.url("api:paired-test"), {"first": evaluated.id, "second": other})
    assert "the same notes" in answer.json()["detail"]


def test_nothing_of_the_lab_outlives_its_corpus(team, evaluated):
    run(team, evaluated.gold, RULES)
    finished(delete_corpus(actor=team.manager, corpus=evaluated.gold.corpus))
    assert not any(model.with_drafts.exists() for model in (Experiment, Analysis, Example))


def test_the_demo_runs_its_experiment_once(team):
    layer = layer_of(team, ward_notes(3))
    assert lab_steps.play(layer) == lab_steps.play(layer)
    assert [one.engine for one in Experiment.objects.get().analyses.all()] == ["rules", "crf"]
