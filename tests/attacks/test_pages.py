import csv
import io
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.attacks.models import Attack
from apps.attacks.services import population_of, start_linkage, start_parrot
from apps.attacks.tables import tables_of
from apps.audit.models import Entry
from apps.corpora import access as corpora_access
from apps.corpora.models import Layer
from apps.jobs.models import Job
from apps.releases.models import Release
from apps.releases.services import start_release
from apps.releases.services.starting import start_version
from tests.attacks.samples import AREAS, gold_notes, leaky_release
from tests.browser import assert_accessible, sign_in
from tests.factories import api_for, client_for, finished
from tests.oversight.approving import approved


def downloaded(team, attack):
    client, found = client_for(team.manager), {}
    for table in tables_of(attack):
        body = b"".join(client.get(team.url("attacks:table", attack.id, table["name"]))).decode("utf-8-sig")
        found[table["name"]] = list(csv.DictReader(io.StringIO(body)))
    return found


def population(lines, name="voters.csv"):
    return SimpleUploadedFile(name, "\n".join(lines).encode())


def test_a_manager_runs_the_parrot_and_an_officer_reads_it(team, monkeypatch):
    release = leaky_release(team)

    client_for(team.manager).post(team.url("attacks:new-parrot", release.id), {"engine": "crf", "crf.iterations": 20})

    attack, officer = Attack.objects.get(), client_for(team.officer)
    assert attack.summary["sentence"] in officer.get(team.url("attacks:release", release.id)).text
    assert "exposed 3 of 3 leaks" in attack.summary["sentence"]
    approved(team, attack, content="answer-key")
    page = officer.get(attack.get_absolute_url() + "?attacker=parrot").text
    assert '=Per <strong class="hit">vexley</strong> &lt;b&gt;again' in page
    tables = downloaded(team, attack)
    assert [tables["scores"][0][name] for name in ("attacker", "kind", "leaks", "recall")] == [
        "parrot",
        "all",
        "3",
        "1.0",
    ]
    assert {row["text"] for row in tables["accused"] if row["is_leak"] == "True"} == {"zorblat", "quenmore", "vexley"}
    kept = [attack.summary, attack.figures, *Job.objects.values(), *Entry.objects.values()]
    assert "vexley" not in str(kept)

    accusations = team.url("api:accusations", attack.id) + "?attacker=parrot"
    assert "vexley" in api_for(team.officer).get(accusations).text
    monkeypatch.setattr(
        corpora_access, "_BLINDERS", [lambda _: release.source.notes.filter(external_id="n21").values("pk")]
    )
    assert "vexley" not in api_for(team.officer).get(accusations).text + officer.get(attack.get_absolute_url()).text

    assert attack.staleness == []
    Layer.objects.filter(origin=Layer.Origin.IMPORTED).update(fingerprint="another")
    assert "has changed since" in officer.get(attack.get_absolute_url()).text


def test_a_release_with_no_gold_says_which_attacks_it_cannot_run_and_why(team):
    corpus = team.corpus([replace(one, spans=None) for one in gold_notes(12)])
    finished(start_release(actor=team.manager, source=corpus))
    release, api = Release.objects.get(), api_for(team.manager)

    page = client_for(team.manager).get(team.url("attacks:release", release.id)).text
    refusal = api.post(team.url("api:parrot-attack", release.id))

    for said in (page, refusal.text):
        assert "The parrot and the two cheap attackers cannot run" in said
    assert (refusal.status_code, "Run the parrot" in page, "Run inference and linkage" in page) == (400, False, True)
    options = api.get(team.url("api:attack-options", release.id)).json()
    assert (options["linkage_refusal"], options["attributes"]["area"]) == ("", "metadata")


def test_patients_at_risk_are_left_out_of_the_next_version(team):
    release, manager = leaky_release(team), client_for(team.manager)
    form = {"attributes": ["area", "insurer"], "diagnoses": "icd", "classifier": "quick", "sizes": "0.5"}

    manager.post(team.url("attacks:new-linkage", release.id), form)

    attack = Attack.objects.get()
    page = manager.get(attack.get_absolute_url()).text
    assert "The text tells something of area" in page
    assert "ploughing" in page
    assert "=plain<b>" not in page
    tables = downloaded(team, attack)
    assert {row["source"] for row in tables["inference"]} == {"diagnoses", "release", "originals"}
    assert [(row["k_area"], row["k_insurer"]) for row in tables["combinations"]][-2:] == [("any", "1"), ("any", "any")]
    assert "'=plain<b>" in {row["value"] for row in tables["words"]}

    approved(team, attack, content="crosswalk")
    first, second = api_for(team.officer).get(team.url("api:patients-at-risk", attack.id)).json()[:2]
    manager.post(team.url("attacks:leave-out", attack.id), {"notes": [first["note"]]})
    leave_out, api = team.url("api:leave-out-patients", attack.id), api_for(team.manager)
    assert api.post(leave_out, {"notes": [str(attack.id)]}, format="json").status_code == 400
    assert api.post(leave_out, {"notes": [first["note"], second["note"]]}, format="json").json() == {"added": 1}
    finished(start_version(actor=team.manager, release=release))
    left = set(Release.objects.get(version=2).originals().values_list("patient_ref", flat=True))
    assert {f"p{n}" for n in range(40)} - left == {first["patient"], second["patient"]}


def test_an_uploaded_population_is_linked_to_and_then_deleted(team):
    release, api, areas = leaky_release(team), api_for(team.manager), list(AREAS)
    lines = ["Patient ID,Area", *(f"p{n},{areas[n % 4].upper()}" for n in range(2, 402))]
    given = {"attributes": ["area"], "sizes": [1], "population": population(lines)}

    started = api.post(team.url("api:linkage-attack", release.id), given, format="multipart")

    job = finished(Job.objects.get(id=started.json()["id"]))
    found = api.get(team.url("api:attack", job.result["attack"])).json()
    assert found["figures"]["population"] == {"people": 400, "repeated_rows": 0, "absent_patients": 2}
    assert found["summary"]["numbers"]["chance"]["value"] == pytest.approx(1 / 100, rel=0.25)
    assert found["provenance"]["settings"]["population"] == "voters.csv"
    assert not population_of(job).exists()
    assert api.get(team.url("api:attacks") + f"?release={release.id}").json()["results"][0]["id"] == found["id"]


def test_bad_requests_are_refused_before_any_job(team):
    release, api = leaky_release(team, gold_notes(12)), api_for(team.manager)
    refused = {
        "has a field shoe": {"attributes": ["shoe"]},
        "each once": {"attributes": ["area", "area"]},
        "a share above 0": {"attributes": ["area"], "sizes": [25]},
        "No other path": {"attributes": ["area"], "classifier": "encoder", "base_model": "../model"},
        "has no column area": {"attributes": ["area"], "population": population(["id,sex", "p1,f"])},
    }

    for cause, given in refused.items():
        response = api.post(team.url("api:linkage-attack", release.id), given, format="multipart")
        assert (response.status_code, cause in response.text) == (400, True), response.text
    assert "learns nothing" in api.post(team.url("api:parrot-attack", release.id), {"engine": "rules"}).text
    assert not Job.objects.filter(kind__endswith="attack").exists()


@pytest.mark.browser
def test_the_pages_draw_their_charts_and_are_accessible(live_server, transactional_db, team, new_page):
    release, page = leaky_release(team), new_page()
    finished(start_parrot(actor=team.manager, release=release, settings={"iterations": 20}))
    finished(start_linkage(actor=team.manager, release=release, attributes=["area"], sizes=[1]))
    sign_in(page, live_server.url, "manager")

    for name, charts in (("Parrot,", 2), ("Inference and linkage,", 6)):
        page.goto(live_server.url + release.get_absolute_url())
        page.get_by_role("link", name="Machine attacks").click()
        page.get_by_role("link", name=name).click()
        page.locator(".js-plotly-plot").nth(charts - 1).wait_for()
        assert_accessible(page)
