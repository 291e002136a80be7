"""Copies and disclosures for any app's tests, made by the real services."""

import io
import json
import zipfile

from apps.disclosures.models import Copy
from apps.disclosures.register import copies
from apps.releases.services import fixing, starting
from tests.factories import finished, note, ward_notes
from tests.oversight.approving import approved
from tests.releases.making import made

LEAK = "Zebulon"


def copy_of(team, request, to="jsonl"):
    job = finished(copies.start_copy(team.access(team.manager), request.disclosure, to))
    return Copy.objects.get(job=job)


def files_of(response):
    assert response.status_code == 200, response.content
    with zipfile.ZipFile(io.BytesIO(b"".join(response))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def download(team, copy):
    return files_of(copies.send_copy(team.access(team.manager), Copy.objects.get(id=copy.id)))


def texts_of(team, copy):
    """By released id, as the recipient gets them."""
    return {line["id"]: line["text"] for line in map(json.loads, download(team, copy)["notes.jsonl"].splitlines())}


def disclosed(team, corpus, **options):
    """A copy that has been approved, made and downloaded."""
    copy = copy_of(team, approved(team, corpus, **options))
    download(team, copy)
    return Copy.objects.get(id=copy.id)


def leaky_notes(count=3):
    """The first has a name that nobody tagged."""
    leaky = note("leaky", f"Patient: [Orla Brill](PATIENT). Her son {LEAK} drove her here on [03/14/2021](DATE).", "q")
    return [leaky, *ward_notes(count - 1)]


def marked_notes(count, start=0):
    """Ten entities that can differ in each, so that every note of a copy has exactly one mark."""
    return [
        note(
            f"n{n}",
            f"Seen in the clinic on [03/{n % 15 + 13}/2021](DATE) for a review of her gout.\n"
            + "".join(
                f"Sample number {at} went to the lab as [{48_213_907 + 7919 * (10 * n + at)}](ID).\n"
                for at in range(10)
            ),
            patient=f"p{n}",
        )
        for n in range(start, start + count)
    ]


def corrected(team, release, text=LEAK):
    fixing.add_fix(fixing.draft_fix(team.access(team.manager), release, type="miss", text=text, label="PATIENT"))
    return made(starting.start_version(actor=team.manager, release=release))
