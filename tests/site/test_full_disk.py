"""The whole home folder, database included, on a small file system that fills up."""

import os
import sqlite3
import subprocess
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from tests.command_line import clinsynth
from tests.factories import ward_notes
from tests.server import PATIENCE, serving, site_environment, wait_until
from tests.site.client import Script
from tests.site.holds import Hold

pytestmark = pytest.mark.whole_site

NOTES = 1000
# A part of a release then takes over 2 MB. The room that is left holds no part, and always the record of its failure.
MORE_TEXT, ROOM = " She rests, and takes her tablets as before." * 100, 1_000_000


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "home").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", home], capture_output=True).returncode:
        pytest.skip("Only root can mount a small file system.")
    yield home
    subprocess.run(["umount", "--lazy", home], check=True)


def fill(home, *, leaving):
    """The database's log is emptied first, or there would be an unknown amount of room inside it."""
    with closing(sqlite3.connect(home / "clinsynth.sqlite3", timeout=PATIENCE, isolation_level=None)) as database:
        if leaving:
            wait_until(lambda: not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
        database.execute("BEGIN IMMEDIATE")  # So that no write meets the disk while it is fuller than meant.
        with suppress(OSError), (home / "filler").open("ab", buffering=0) as file:
            while True:
                file.write(bytes(65536))
        os.truncate(home / "filler", (home / "filler").stat().st_size - leaving)


def test_a_full_disk_fails_clearly_leaves_no_half_release_and_loses_no_annotation(home, tmp_path):
    hold, notes = Hold(tmp_path / "hold"), [replace(one, text=one.text + MORE_TEXT) for one in ward_notes(NOTES)]
    with serving(home, CLINSYNTH_JOB_LEASE_SECONDS="30", CLINSYNTH_METRICS_TOKEN="scrape", **hold.variables) as server:
        script = Script(server.address).join(server.output)
        imported = script.result(script.upload(notes, tmp_path / "ward.jsonl"))
        script.post("members/", user=script.get("members/")["results"][0]["user"]["id"], role="annotator")
        small = script.result(script.upload(ward_notes(1, start=7000), tmp_path / "one.jsonl"))
        script.result(script.post("batches/", corpus=small["corpus"], size=1, double_share=0))
        note = script.post("assignments/next/")

        def save(number):
            span = {"start": number, "end": number + 1, "label": "PATIENT"}
            change = {"key": f"change-{number}", "revision": script.get(f"assignments/{note['id']}/")["revision"]}
            return script.send("POST", f"assignments/{note['id']}/changes/", json={**change, "add": [span]})

        assert save(0).ok
        hold.at(notes=1)
        job = script.post("releases/", source=imported["corpus"], layer=imported["layer"])
        hold.reached()
        fill(home, leaving=ROOM)
        hold.release()
        failed = script.ended(job)
        assert (failed["state"], failed["error"]) == ("failed", "The server's disk is full.")
        assert script.get("releases/")["count"] == 0

        fill(home, leaving=0)
        for _ in range(2000):  # Until the database has used up the room inside its own files.
            if not (refused := script.send("POST", "invitations/", json={"role": "reader"})).ok:
                break
        assert (refused.status_code, "disk is full" in refused.text) == (507, True), server.output

        (home / "filler").unlink()
        assert save(2).ok
        assert [span["start"] for span in script.get(f"assignments/{note['id']}/")["spans"]] == [0, 2]
        assert script.release(imported["corpus"], layer=imported["layer"])[1].count(b"\n") == NOTES
    assert "intact" in clinsynth("audit", "verify", env=site_environment(home)).stdout
