"""With the real server, whose workers keep the database, its log and the broker's file open."""

import re
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.disclosures import marked
from tests.factories import PASSWORD
from tests.server import serving, wait_until
from tests.site.client import Script

# The server's keys, ids and sessions are not seeded, and would spell four letters in about one run in 2,000.
MARKER = f"{marked.MARKER}vjkw"


def lengthened(text):
    return re.sub(marked.MARKER, r"\g<0>vjkw", text, flags=re.IGNORECASE)


def with_the_longer_marker(note):
    def moved(offset):
        return len(lengthened(note.text[:offset]))

    spans = tuple(replace(span, start=moved(span.start), end=moved(span.end)) for span in note.spans)
    texts = {name: lengthened(getattr(note, name)) for name in ("id", "text", "patient")}
    return replace(note, spans=spans, meta={name: lengthened(value) for name, value in note.meta.items()}, **texts)


def holds(path, marker):
    with suppress(FileNotFoundError):  # The broker's journal comes and goes.
        return marker.encode() in path.read_bytes().lower()
    return False


@pytest.mark.whole_site
def test_erasure_and_deletion_leave_nothing_in_a_running_sites_files(tmp_path):
    def files_with(marker):
        files = [path for path in (*home.rglob("*"), server.log) if path.is_file()]
        assert {"clinsynth.sqlite3", "clinsynth.sqlite3-wal", "broker.sqlite3"} <= {path.name for path in files}
        return [path.name for path in files if holds(path, marker)]

    home = tmp_path / "home"
    with serving(home) as server:
        site = Script(server.address).join(server.output)
        notes = [*map(with_the_longer_marker, marked.NOTES), *marked.OTHERS]
        imported = site.result(site.upload(notes, tmp_path / "notes.jsonl"))
        site.release(imported["corpus"], layer=imported["layer"])
        assert files_with(MARKER)

        [patient] = site.post("rights/patients/", identifier=notes[0].patient)
        site.result(site.post(f"rights/patients/{patient['id']}/erasure/", password=PASSWORD))
        assert files_with(MARKER) == []
        assert files_with("vennick")

        site.post("deletion/", name="Ward", password=PASSWORD)
        site.root = "/api/v1/deleted-projects/"
        [deletion] = wait_until(lambda: [one for one in site.get("")["results"] if one["state"] != "running"])
        assert (deletion["state"], files_with("vennick")) == ("deleted", [])
        assert site.post(f"{deletion['id']}/audit/")["entries"] > 10
        assert not re.search(r"Traceback| (ERROR|CRITICAL) ", server.output), server.output
