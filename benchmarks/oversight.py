"""The risk dashboard with 200 releases: python -m benchmarks.oversight --data FOLDER [--work FOLDER].

It starts the real server on SQLite. Each release is of notes of FOLDER/meddocan/dev, with a count of its leaks against
gold. Every fourth has a request and stored results of a parrot and a linkage attack. Every tenth has 100 notes and a
study with a finished reader, and the others 10. The work folder keeps the site, so that a second run only measures.
"""

import argparse
import http.client
import os
import random
import statistics
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django

from apps.formats.core.reading import read_notes
from apps.releases.core.cohort import Cohort
from tests.server import serving, site_environment

RELEASES, NOTES, MOST_MILLISECONDS, RUNS = 200, 100, 300, 24


def build(data: Path) -> None:
    from apps.corpora.models import Layer
    from apps.readers.models import Phase, Sheet
    from apps.readers.recalls import store_best_recalls
    from apps.readers.services.enrolling import Place, enrol
    from apps.releases.services import start_release
    from tests.factories import Team
    from tests.oversight.approving import asked
    from tests.oversight.evidencing import linkage, parrot
    from tests.readers.studies import study_of
    from tests.releases.making import add_layer, made

    team, chance = Team(language="es", scheme="meddocan"), random.Random(0)
    notes = [replace(one, patient=one.id) for one in read_notes(data / "meddocan" / "dev")][:NOTES]
    corpus = team.corpus([replace(one, spans=None) for one in notes], "MEDDOCAN")
    tagged = [replace(one, spans=tuple(span for span in one.spans if chance.random() > 0.02)) for one in notes]
    layer = add_layer(team, corpus, tagged, Layer.Origin.TAGGER)
    add_layer(team, corpus, notes)
    for number in range(RELEASES):
        cohort = Cohort(tuple(one.id for one in chance.sample(notes, 10 if number % 10 else NOTES)))
        release = made(start_release(actor=team.manager, source=corpus, layer=layer, cohort=cohort))
        if number % 4 == 0:
            parrot(release, 5, 60)
            linkage(release, 0.004)
            asked(team, release.corpus)
        if number % 10 == 0:
            study = study_of(team, release)
            read, user = study.corpora.get(), team.add(f"reader{number}")
            reader = enrol(actor=team.manager, study=study, user=user, place=Place(internal=[read]))
            study.readers.update(phase=Phase.DONE)
            Sheet.objects.bulk_create(
                Sheet(reading=reader.readings.get(), stage=stage, note=note, data=marks(note, chance))
                for note in read.notes.filter(arm=reader.arm, practice=False)
                for stage in (1, 2)
            )
            store_best_recalls(study.readers.get())


def marks(note: Any, chance: random.Random) -> list[dict[str, Any]]:
    from apps.readers.core.marks import Mark

    return [Mark(one.start, one.end, one.kind).as_dict() for one in note.instances if chance.random() < 0.05]


def milliseconds(address: str, cookie: str, path: str) -> float:
    with closing(http.client.HTTPConnection(urlsplit(address).netloc)) as connection:
        start = time.perf_counter()
        connection.request("GET", path, headers={"Cookie": cookie})
        answer = connection.getresponse()
        answer.read()
        if answer.status != 200:
            raise SystemExit(f"{path} answered {answer.status}")
        return (time.perf_counter() - start) * 1000


def measure(data: Path, work: Path) -> bool:
    os.environ.update(site_environment(work / "home"), DJANGO_SETTINGS_MODULE="clinsynth_web.settings")
    django.setup()
    from django.conf import settings
    from django.db import connection
    from django.test import override_settings
    from django.test.utils import CaptureQueriesContext
    from django.urls import reverse

    from apps.oversight.views.risk import ROWS
    from apps.projects.models import Project, Role
    from tests.factories import client_for

    with serving(work / "home") as server:
        address = server.address
        if not Project.objects.exists():
            with override_settings(JOBS_INLINE=True):
                build(data)
        project = Project.objects.get()
        client, url = client_for(project.people(Role.OFFICER).get()), reverse("oversight:dashboard", args=[project.id])
        cookie = f"{settings.SESSION_COOKIE_NAME}={client.cookies[settings.SESSION_COOKIE_NAME].value}"
        paths = [f"{url}?page={run % (RELEASES // ROWS) + 1}" for run in range(RUNS)]
        first = milliseconds(address, cookie, url)
        times = sorted(milliseconds(address, cookie, path) for path in paths)
        report = reverse("oversight:report-pdf", args=[project.id, project.releases.last().corpus_id])
        reports = [milliseconds(address, cookie, report) for _ in range(3)]
    used = []
    with override_settings(ALLOWED_HOSTS=["testserver"]):
        for path in paths:
            start = time.process_time()
            client.get(path)
            used.append((time.process_time() - start) * 1000)
        with CaptureQueriesContext(connection) as queries:
            client.get(url)
    print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    median = statistics.median(times)
    print(f"Dashboard, {project.releases.count()} releases, {RUNS} openings over all its pages, {len(queries)} queries")
    print(f"  median {median:.0f} ms, slowest {times[-1]:.0f} ms (target {MOST_MILLISECONDS} ms)")
    print(f"  the server's first {first:.0f} ms; median CPU time {statistics.median(used):.0f} ms")
    print(f"Report as a PDF: the first {reports[0]:.0f} ms, then {min(reports[1:]):.0f} ms")
    return median <= MOST_MILLISECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = (given.work or Path(folder)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        sys.exit(0 if measure(given.data, work) else 1)


if __name__ == "__main__":
    main()
