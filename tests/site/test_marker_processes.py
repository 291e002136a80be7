"""The marker on no process's standard error: the file commands', a training job's, a worker's and the web server's."""

import os
import socket
import subprocess
import sys
from dataclasses import replace
from http.client import HTTPConnection
from importlib import import_module
from uuid import uuid4

import pytest
from django.core.management import call_command

from apps.base.core.errors import ClinSynthError
from clinsynth_web.cli import FILE_COMMANDS
from clinsynth_web.supervisor import web_arguments
from tests.disclosures.marked import jsonl
from tests.site.careless import MARKER
from tests.site.malformed import MALFORMED
from tests.site.story import marked_notes

pytestmark = pytest.mark.whole_site

LINES = (
    "convert {} --to xlsx --out notes.xlsx",
    "train {} --set iterations=3 --set folds=0 --set defence=off --workers 1 --out model",
    "tag {} --model model --workers 1 --out tagged.jsonl",
    "score {} tagged.jsonl",
    "deidentify {} --key-file site.key --answer-key answers.jsonl --workers 1 --out release.jsonl",
    "attack parrot release.jsonl --gold {} --answer-key answers.jsonl --set iterations=3 --workers 1",
    "attack linkage {} --attributes bed --sizes 1 --workers 1",
    "synthesize {} --engine terms --epsilon inf --set vocabulary=private --count 20 --out synthetic.jsonl",
    "compare {} synthetic.jsonl --holdout held.jsonl --label bed --workers 1",
)


def test_the_file_commands_say_nothing_of_a_note_as_they_succeed_or_refuse(tmp_path, monkeypatch, capfd, recwarn):
    def run(line):
        name, *arguments = line.split()
        call_command(import_module(f"apps.{FILE_COMMANDS[name]}.management.commands.{name}").Command(), *arguments)

    monkeypatch.chdir(tmp_path)
    notes = list(marked_notes(MARKER, count=60))
    jsonl(tmp_path / "notes.jsonl", notes[:40])
    jsonl(tmp_path / "held.jsonl", [replace(one, text=f"{one.text} Well.") for one in notes[40:]])
    for name, (_, content) in MALFORMED.items():
        (tmp_path / name).write_bytes(content)
    assert {line.split()[0] for line in LINES} == FILE_COMMANDS.keys()
    refusals = []
    for line in LINES:
        for name in (name for name, (holds, _) in MALFORMED.items() if holds == "notes"):
            with pytest.raises(ClinSynthError) as refusal:
                run(line.format(name))
            refusals.append(str(refusal.value))
        run(line.format("notes.jsonl"))
    said = [*refusals, *capfd.readouterr().err.splitlines(), *(str(one.message) for one in recwarn)]
    assert [line for line in said if MARKER.lower() in line.lower()] == []


@pytest.fixture
def environment(tmp_path):
    own = {"CLINSYNTH_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "clinsynth_web.settings", "PYTHONDEVMODE": ""}
    return {**os.environ, **own, "DATABASE_URL": "", "CELERY_BROKER_URL": "", "CLINSYNTH_LOG_LEVEL": "DEBUG"}


def stderr_of(environment, call, *arguments):
    command = [sys.executable, "-c", f"from tests.site import careless; careless.{call}", *arguments]
    # A training job's process ends its whole group once its standard input closes.
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, start_new_session=True, **pipes) as process:
        return process.stderr.read()


def assert_discreet(said):
    assert all(kind in said for kind in ("UserWarning", "ValueError", "KeyError", "RuntimeError", "careless.py")), said
    assert MARKER not in said


def test_a_file_command_that_crashes_gives_places_and_types_unless_asked_for_more(environment):
    crash = "as_command('apps.formats.management.commands.convert.Command.handle')", "convert", "a", "--out", "b"
    assert_discreet(stderr_of(environment, *crash, "--to", "csv"))
    assert stderr_of(environment | {"PYTHONDEVMODE": "1"}, *crash, "--to", "csv").count(MARKER) >= 4


def test_so_does_a_training_jobs_process(environment):
    crash = "as_command('django.db.models.QuerySet.first')"
    assert_discreet(stderr_of(environment, crash, "run_job", str(uuid4()), "1"))


def test_so_does_a_worker(environment):
    assert_discreet(stderr_of(environment, "as_worker()"))


def test_so_does_the_web_server_which_leaves_out_the_url_too(environment):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = web_arguments(listener.fileno(), 1, 1)
        arguments[arguments.index("clinsynth_web.wsgi")] = "tests.site.careless:site()"
        options = {"env": environment, "stderr": subprocess.PIPE, "text": True, "pass_fds": [listener.fileno()]}
        address, server = listener.getsockname(), subprocess.Popen([sys.executable, "-m", *arguments], **options)
    try:
        visit = HTTPConnection(*address)
        visit.request("GET", f"/join/{MARKER}/")
        assert visit.getresponse().status == 500
        visit.close()
    finally:
        server.terminate()
        said = server.communicate()[1]
    assert_discreet(said)
