"""A site on one machine is backed up while it works, and comes up as a department's, by compose.yaml's commands."""

import json
import os
import re
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import requests
import yaml

from tests.command_line import clinsynth
from tests.department import DATABASE, Redis, free_port, listens, new_database
from tests.factories import ward_notes
from tests.server import serving, site_environment, stop, wait_until
from tests.site.client import Script
from tests.site.holds import Hold

pytestmark = [
    pytest.mark.whole_site,
    pytest.mark.skipif(DATABASE not in os.environ, reason="needs PostgreSQL: run `make test-site`"),
]

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "compose.yaml").read_text())["services"]


def succeeds(environment, *arguments):
    done = clinsynth(*arguments, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@contextmanager
def service(name, environment, log, *more):
    """On loopback, and otherwise as compose.yaml starts it."""
    arguments = [word.replace("0.0.0.0", "127.0.0.1") for word in SERVICES[name]["command"]]
    with log.open("a") as file:
        command = [sys.executable, "-m", "clinsynth_web", *arguments, *more]
        process = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
    try:
        yield
    finally:
        assert stop(process) == 0, log.read_text()[-4000:]


def test_a_backup_made_in_the_middle_of_work_moves_a_site_to_postgresql_and_back(tmp_path):
    old_home, backup, log = tmp_path / "old", tmp_path / "backup.zip", tmp_path / "department.log"
    hold = Hold(tmp_path / "hold")
    with serving(old_home, **hold.variables) as server:
        script = Script(server.address).join(server.output)
        imported = script.result(script.upload(ward_notes(30), tmp_path / "ward.jsonl"))
        tagger = script.result(script.post("taggers/", layers=[imported["layer"]], engine="crf"))["tagger"]
        release, content = script.release(imported["corpus"], tagger=tagger)
        hold.at(notes=20_000)  # It works on during the backup, and cannot end before it.
        long_import = script.upload(ward_notes(20_000, start=100), tmp_path / "many.jsonl")
        succeeds(site_environment(old_home), "backup", "--out", backup)
    with zipfile.ZipFile(backup) as archive:
        assert re.search(b'"running"|"queued"', archive.read("tables/jobs_job.jsonl"))
    assert backup.stat().st_mode & 0o077 == 0

    with Redis() as broker, ExitStack() as running:
        environment = site_environment(
            tmp_path / "new",
            DATABASE_URL=new_database(os.environ[DATABASE]),
            CELERY_BROKER_URL=broker.url,
            CLINSYNTH_HTTPS="1",
            CLINSYNTH_JOB_LEASE_SECONDS="30",
            CLINSYNTH_LOG_FORMAT="json",
            CLINSYNTH_LOG_LEVEL="INFO",
            CLINSYNTH_METRICS_TOKEN="scrape",
            PYTHONHASHSEED="1",  # Not the old site's, since no release may follow the order of a set.
        )
        assert "run `clinsynth upgrade`" in clinsynth("web", env=environment).stderr
        assert "audit trail is intact" in succeeds(environment, "restore", backup)
        assert "already holds a site" in clinsynth("restore", backup, env=environment).stderr
        succeeds(environment, *SERVICES["upgrade"]["command"])
        assert "no issues" in succeeds(environment, "check", "--deploy", "--fail-level", "WARNING")
        port = free_port()
        running.enter_context(service("web", environment, log, "--port", str(port)))
        for name in ("worker", "worker", "trainer"):
            running.enter_context(service(name, environment, log))
        wait_until(lambda: listens(port) and log.read_text().count(" ready.") >= 3)
        script.address = f"http://127.0.0.1:{port}"
        assert requests.get(f"{script.address}/healthz").status_code == 200
        assert script.send("GET", "", allow_redirects=False).headers["Location"].startswith("https://")
        script.headers["X-Forwarded-Proto"] = "https"

        assert script.download(release) == content
        succeeds(environment, "keys", "rotate")
        assert script.release(imported["corpus"], tagger=tagger)[1] == content
        assert script.get(f"corpora/{script.result(long_import)['corpus']}/")["note_count"] == 20_000
        script.result(script.post("taggers/", layers=[imported["layer"]], engine="crf"))

        assert requests.get(f"{script.address}/metrics").status_code == 404
        metrics = requests.get(f"{script.address}/metrics", headers={"Authorization": "Bearer scrape"}).text
        assert 'clinsynth_jobs{kind="train",state="succeeded"} 2.0' in metrics
        assert 'clinsynth_request_seconds_count{method="GET",route="api:download-release",status="2xx"} 2.0' in metrics
        succeeds(environment, "backup", "--out", tmp_path / "back.zip")

    lines = [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]
    assert {"api:download-release", "train"} <= {line.get("route") or line.get("kind") for line in lines}
    assert "Vennick" not in log.read_text() + metrics
    assert "audit trail is intact" in succeeds(site_environment(tmp_path / "third"), "restore", tmp_path / "back.zip")
