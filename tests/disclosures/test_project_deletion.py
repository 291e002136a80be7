import pytest
from django.apps import apps
from django.utils import timezone

from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Provenance
from apps.disclosures.models import Deletion
from apps.disclosures.rights import deleting, storage
from apps.disclosures.rights.scope import path_to_project, rows_of
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.jobs.run import Run, Stopped
from apps.jobs.worker import work_on
from apps.projects.models import Project, Role
from apps.taggers.services import start_tagging
from tests.disclosures import marked
from tests.factories import PASSWORD, Team, api_for, client_for, ward_notes
from tests.readers.lineups import lineup_of
from tests.releases.making import release_of

CONFIRMED = {"name": "Ward notes", "password": PASSWORD}


@pytest.mark.django_db(transaction=True)
def test_deleting_a_project_leaves_its_audit_trail_and_nothing_else(team, site, tmp_path):
    neighbours = Team("other-")
    release_of(neighbours, neighbours.corpus(ward_notes(2)))
    models = [model for model in apps.get_models() if path_to_project(model)]
    marked.build(team, tmp_path)
    lineup_of(team)
    with pytest.raises(ClinSynthError, match="may still hold data under 1 disclosure"):
        deleting.delete_project(team.access(team.manager), "Ward notes")
    team.project.disclosures.update(destroyed_at=timezone.now())
    entries = Entry.objects.filter(project=team.project.id).count()
    kept = [rows_of(model, neighbours.project).count() for model in models]

    for user in (team.manager, team.officer):
        assert api_for(user).post(team.url("api:project-deletion"), CONFIRMED).status_code == 202

    assert Deletion.objects.get().state == "deleted"
    assert marked.places_of() == set()
    assert [model._base_manager.count() for model in models] == kept
    assert Provenance.with_drafts.count() == 1
    files = [path for path in site.rglob("*") if path.is_file()]
    assert [
        path for path in files if path.relative_to(site).parts[0] != "keys" or str(team.project.id) in path.name
    ] == []
    assert (site / "keys" / "releases" / f"{neighbours.project.id}.key").exists()
    administrator, url = client_for(team.administrator), f"/administration/deleted-projects/{team.project.id}/"
    page = administrator.post(url, follow=True)
    assert all(words in page.text for words in ("trail is whole", "Audit trail of Ward notes", "Deleted the project"))
    assert page.context["page"].paginator.count > entries


def test_deleting_a_project_takes_its_name_and_a_password(team):
    client, url = client_for(team.manager), team.url("disclosures:delete")
    assert "not this project" in client.post(url, CONFIRMED | {"name": "Ward"}).text
    assert "not your password" in client.post(url, CONFIRMED | {"password": "guess"}).text
    assert not Deletion.objects.exists()
    client.post(url, CONFIRMED)
    assert (Project.objects.exists(), client.get(url).status_code) == (False, 404)


def test_deleting_a_project_that_has_had_an_officer_takes_two_people(team):
    both, url = client_for(team.add("both", Role.MANAGER, Role.OFFICER)), team.url("disclosures:delete")
    officer = client_for(team.officer)
    assert "manager has to ask" in officer.post(url, CONFIRMED).text
    both.post(url, CONFIRMED)
    assert "has yet to agree" in both.post(url, CONFIRMED).text
    assert "has yet to agree" in client_for(team.manager).post(url, CONFIRMED).text
    officer.post(team.url("disclosures:keep"))
    assert "manager has to ask" in officer.post(url, CONFIRMED).text
    both.post(url, CONFIRMED)
    assert Project.objects.exists()
    officer.post(url, CONFIRMED)
    assert (Project.objects.exists(), Deletion.objects.get().agreed_by) == (False, team.officer)


def test_deleting_a_project_stops_its_jobs_and_waits_for_them(team, monkeypatch):
    corpus = team.corpus(ward_notes(1))
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "dispatch", lambda job: None)
        waiting, running = (start_tagging(actor=team.manager, corpus=corpus, tagger=None) for _ in range(2))
    Job.objects.filter(id=running.id).update(state="running")
    waits = []

    def stop_as_its_worker_would(_):
        with pytest.raises(Stopped):
            Run(running).progress("Tagging")
        waits.append(corpus.notes.count())
        Job.objects.filter(id=running.id).update(state="cancelled")

    monkeypatch.setattr(deleting.time, "sleep", stop_as_its_worker_would)
    deleting.delete_project(team.access(team.manager), "Ward notes")
    work_on(waiting.id)
    assert (waits, Job.objects.count()) == ([1], 0)


def test_a_deletion_that_fails_is_carried_on_by_an_administrator(team, monkeypatch):
    def refuse(run):
        raise ClinSynthError("The log is being read.")

    team.corpus(ward_notes(1))
    with monkeypatch.context() as patch:
        patch.setattr(storage, "compact", refuse)
        deleting.delete_project(team.access(team.manager), "Ward notes")
    assert client_for(team.manager).get(team.project.get_absolute_url()).status_code == 404
    api = api_for(team.administrator)
    assert api.get("/api/v1/deleted-projects/").json()["results"][0]["error"] == "The log is being read."
    assert api.post(f"/api/v1/deleted-projects/{team.project.id}/retry/").json()["state"] == "deleted"
    assert not Project.objects.exists()
