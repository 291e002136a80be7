"""The audit trail is filtered, exported, and checked again later."""

import csv
import io
import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.extracts import verify_extract
from apps.audit.models import Entry
from apps.base.core.errors import InputError
from tests.factories import Team, api_for, client_for, ward_notes


def test_the_page_and_the_api_filter_by_person_action_day_and_object(team):
    corpus, officer = team.corpus(ward_notes(2)), client_for(team.officer)
    note = corpus.notes.first()
    officer.get(note.get_absolute_url())
    client_for(team.manager).get(corpus.get_absolute_url())
    read, listed = (Entry.objects.get(action=action).number for action in ("note.read", "note.list"))
    first_day, *_, last_day = sorted(timezone.localdate(entry.at) for entry in Entry.objects.all())
    for wanted, numbers in [
        ({"person": team.officer.id}, [read]),
        ({"action": "note.list", "since": first_day, "until": last_day}, [listed]),
        ({"object": note.uid}, [listed, read]),
        ({"object": f"https://clinsynth.example{note.get_absolute_url()}", "person": team.manager.id}, [listed]),
        ({"since": last_day + timedelta(days=1)}, []),
        ({"until": first_day - timedelta(days=1)}, []),
    ]:
        assert [one.number for one in officer.get(team.url("projects:audit"), wanted).context["page"]] == numbers
        assert [one["number"] for one in officer.get(team.url("api:audit"), wanted).json()["results"]] == numbers
    for wrong in ({"object": "Orla"}, {"since": "soon"}, {"until": "9999-12-31"}, {"action": "\0"}):
        assert officer.get(team.url("projects:audit"), wrong).context["form"].errors
        assert officer.get(team.url("api:audit"), wrong).status_code == 400
        assert officer.get(team.url("oversight:trail-file"), wrong).status_code == 400


def test_the_csv_holds_this_projects_filtered_entries_with_names_as_text(team):
    Team("other-")
    User.objects.filter(id=team.manager.id).update(name="=Manager")
    sent = client_for(team.officer).get(team.url("oversight:trail-file"), {"to": "csv", "action": "project.create"})
    (row,) = csv.DictReader(io.StringIO(b"".join(sent).decode("utf-8-sig")))
    assert (row["who"], row["what"], row["target"]) == ("'=Manager", "Created the project", str(team.project.id))
    assert Entry.objects.first().details["sha256"] == sent["X-Content-SHA256"]


def test_an_exported_trail_verifies_until_a_line_is_changed_removed_or_added(team, tmp_path):
    lines = b"".join(api_for(team.officer).get(team.url("api:audit-file"))).splitlines()
    path, out, count = (
        tmp_path / "trail.jsonl",
        io.StringIO(),
        Entry.objects.filter(project=team.project.id).count() - 1,
    )
    path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines) + b"\r\n\r\n")
    call_command("audit", "verify", file=path, stdout=out)
    assert f"as it was exported: {count} entries" in out.getvalue()

    forged = json.dumps(json.loads(lines[1]) | {"actor": str(team.officer.id)}).encode()
    for changed, cause in [
        ([lines[0], forged, *lines[2:]], "line 2: entry .* was altered"),
        ([lines[0], *lines[2:]], "added, removed or changed"),
        (lines[:-1], "cut short"),
        ([*lines, lines[1]], "added after the seal"),
        ([b"number,at,who"], "not a line of an exported audit trail"),
    ]:
        path.write_bytes(b"\n".join(changed))
        with pytest.raises(InputError, match=cause):
            verify_extract(path)
