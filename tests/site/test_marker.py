"""A marker in all that is about a patient, and in no log, record or message after every flow and its failures."""

import logging
import shutil
import warnings
from collections import defaultdict
from unittest.mock import patch

import pytest
from django.db import DatabaseError, connection

from apps.accounts.models import User
from apps.base.core.errors import ClinSynthError
from apps.jobs import broker, worker
from apps.jobs.kinds import KINDS, JobKind
from apps.jobs.models import Job, Part
from apps.jobs.run import Run
from apps.jobs.services import start_job
from apps.notices.services import notify
from apps.releases.services import start_release
from apps.taggers.core.rules.tagger import RuleTagger
from apps.taggers.services import start_tagging
from tests.annotation.steps import draw, take
from tests.disclosures.marked import imported
from tests.factories import PASSWORD, api_for, client_for, note
from tests.oversight.approving import approved
from tests.site.careless import MARKER
from tests.site.malformed import MALFORMED
from tests.site.outlets import Outlets, fail_in_the_database, raise_quoting, undone
from tests.site.story import Story

pytestmark = pytest.mark.whole_site


@pytest.fixture
def outlets(team, settings, capfd, caplog):
    settings.METRICS_TOKEN, settings.MAIL_NOTICES = "scrape", True
    caplog.set_level(logging.DEBUG)
    assert team.officer
    User.objects.update(email="staff@hospital.example")
    with Outlets(capfd).watching() as watched:
        yield watched


@pytest.fixture
def story(team, settings, tmp_path):
    settings.MODELS_FOLDER = tmp_path / "models"
    return Story(team, tmp_path, settings.MODELS_FOLDER, secret=MARKER)


@pytest.fixture
def endings(site, tmp_path, monkeypatch):
    """Before its real run, each kind's first job fails at its first step and at its last, and that is undone."""
    work_on, end, found = worker.work_on, Run.finish, defaultdict(set)

    def rehearse(job, step, fault):
        shutil.copytree(site, kept := tmp_path / "kept")
        with undone(), patch.object(Run, step, fault):
            work_on(job.id)
            job.refresh_from_db()
            found[job.kind].add(f"{job.state} in {step}" if "An unexpected error" in job.error else job.error)
        shutil.rmtree(site)
        kept.rename(site)

    def finish(run, **result):
        found[run.job.kind].add("finished")
        return end(run, **result)

    def fail_and_then_work(job_id):
        job = Job.objects.get(id=job_id)
        broker.send(job)
        if job.kind not in found:
            rehearse(job, "renew", raise_quoting)
            rehearse(job, "finish", fail_in_the_database)
        work_on(job_id)

    monkeypatch.setattr(worker, "work_on", fail_and_then_work)
    monkeypatch.setattr(Run, "finish", finish)
    return found


def test_every_kind_of_job_ends_well_and_badly_without_a_word_of_a_note(story, outlets, endings):
    story.play()
    assert outlets.leaks() == {}  # Now, since the project's notices go with it.
    story.clear_away()
    assert endings == {kind: {"failed in renew", "failed in finish", "finished"} for kind in KINDS}
    assert outlets.leaks() == {}
    said = outlets.read()
    assert said["broker"].count(broker.TASK) >= len(KINDS)
    assert all(said[name] for name in ("jobs_job", "jobs_part", "audit_entry", "notices_notice", "mail"))
    for log in (said["DiscreetFormatter"], said["JsonFormatter"]):
        assert min(log.count("RuntimeError"), log.count("UserWarning")) >= len(KINDS)


def test_bad_input_and_a_tagger_that_chokes_on_a_note_are_reported_without_it(team, story, outlets, monkeypatch):
    story.bring_in()
    jobs = {}
    for name, (holds, content) in MALFORMED.items():
        (story.folder / name).write_bytes(content)
        jobs[name] = imported(team, story.folder / name, holds)
    # An error may name a note's id, so here and in the files that has no marker.
    unshiftable = team.corpus([note("a", f"[{MARKER}](PATIENT)", f"{MARKER}p", shift_days=MARKER)])
    jobs["shift"] = start_release(actor=team.manager, source=unshiftable, layer=unshiftable.layers.get())
    monkeypatch.setattr(RuleTagger, "find", raise_quoting)
    jobs["tag"] = start_tagging(actor=team.manager, corpus=story.corpus, tagger=None)
    jobs["release"] = start_release(actor=team.manager, source=story.corpus)
    ended = {name: Job.objects.get(id=job.id) for name, job in jobs.items()}
    assert {name: job.state for name, job in ended.items() if job.state != "failed"} == {}
    assert [name for name, job in ended.items() if "unexpected" in job.error] == ["tag"]
    assert outlets.leaks() == {}


def test_an_exception_that_a_library_passes_as_an_argument_is_logged_by_its_type(outlets):
    library = logging.getLogger("library")
    library.error(KeyError(MARKER))
    library.error("It failed with %r", ValueError(MARKER))
    library.error("It failed with %(error)s", {"error": OSError(MARKER)})
    assert "with OSError" in outlets.read()["DiscreetFormatter"]
    assert outlets.leaks() == {}


def requests_that_carry_text(team, story):
    """Each as who sends it, its address and its body."""
    story.bring_in()
    story.release()
    story.disclose()
    approved(team, story.corpus)  # Or the API would give no note.
    draw(team, story.corpus, size=1)
    corpus, release, work = story.corpus.id, story.released.id, take(team, team.annotator).id
    manager, officer, api, editor = (
        *map(client_for, (team.manager, team.officer)),
        *map(api_for, (team.manager, team.annotator)),
    )
    patient, listed = f"{MARKER}p1", {"patients": f"{MARKER}p2"}
    fix, mark = (
        {"type": "miss", "text": f"{MARKER}rash", "label": "PATIENT"},
        {"start": 0, "end": 8, "label": "PATIENT"},
    )
    erasure = team.url("disclosures:erase", team.project.patients.get(external_id=patient).uid)
    return [
        (manager, team.url("corpora:corpus", corpus), {"query": f"{MARKER}rash"}),
        (
            manager,
            team.url("corpora:corpus", corpus),
            {"identifier": patient, "field": "bed", "value": f"{MARKER}bed1"},
        ),
        (api, team.url("api:search-notes", corpus), {"query": MARKER}),
        (editor, team.url("api:assignment-changes", work), {"key": "k", "revision": 0, "add": [mark]}),
        (editor, team.url("api:assignment-questions", work), {"text": f"Is {MARKER} a name?", "start": 0, "end": 8}),
        (api, team.url("api:try-site-rules"), {"text": f"{MARKER}rash"}),
        (manager, team.url("releases:reach", release), fix),
        (manager, team.url("releases:fixes", release), fix),
        (manager, team.url("releases:opt-outs"), listed),
        (officer, team.url("disclosures:trace"), {"excerpt": story.left.text}),
        (officer, team.url("disclosures:new-incident"), {"released_id": story.left.external_id, "report": MARKER}),
        (officer, team.url("disclosures:patients"), {"identifier": patient}),
        (officer, erasure, {"understood": "on", "password": PASSWORD}),
    ]


def test_requests_that_carry_text_succeed_and_fail_without_it(team, story, outlets):
    def at_the_notes(fault):
        def wrapper(execute, sql, *rest):
            if '"corpora_' in sql:
                fault()
            return execute(sql, *rest)

        return connection.execute_wrapper(wrapper)

    for client, url, body in requests_that_carry_text(team, story):
        client.raise_request_exception = False
        for fault in (raise_quoting, fail_in_the_database):
            with undone(), at_the_notes(fault):
                answer = client.post(url, body)
            assert (answer.status_code, MARKER in answer.text) == (500, False), url
        with undone():
            assert client.post(url, dict.fromkeys(body, f"{MARKER}\0" * 300)).status_code < 500, url
        answer = client.post(url, body)
        assert answer.status_code < 400, (url, answer.text)
        assert not getattr((answer.context or {}).get("form"), "errors", None), url
        assert MARKER.lower() not in str(answer.headers).lower()
        if answer.status_code == 302:
            assert client.get(answer.url).status_code == 200
    assert team.project.erasures.get().removed_at
    assert outlets.leaks() == {}


def test_a_leak_into_any_outlet_would_be_found(team, outlets, monkeypatch):
    def leak(run):
        run.progress(f"Reading {MARKER}")
        logging.getLogger("careless").debug("Read %s", MARKER)
        print(MARKER.upper())
        row = {"first": 0, "last": 0, "left": 0, "takes_machine": False}
        Part.objects.create(job=run.job, attempt=1, result={"seen": ["." * 99, MARKER]}, **row)
        notify(people=User.objects.all(), project=team.project, title=MARKER, url="/")
        broker.current_app.send_task(broker.TASK, args=[MARKER])
        raise ClinSynthError("It failed.")

    kind = MARKER.lower()  # The audit trail takes it for a code, and the metrics for a label.
    monkeypatch.setitem(KINDS, kind, JobKind(kind, leak, False, 1, True, None))
    start_job(actor=team.manager, project=team.project, kind=kind, title="Leak")
    assert outlets.leaks().keys() == outlets.read().keys()
    assert len(outlets.leaks()) == 10


@pytest.mark.parametrize(("fault", "kind"), [(raise_quoting, RuntimeError), (fail_in_the_database, DatabaseError)])
def test_the_faults_do_quote_the_marker(db, fault, kind):
    with warnings.catch_warnings(action="ignore"), pytest.raises(kind, match=MARKER):
        fault()
