"""Every page and API list of a large site, fetched alone and in this process, with its queries counted."""

import signal
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse

from apps.annotation.models import Item
from apps.annotation.services.queue import next_assignment
from apps.projects.access import MEMBERS, access_to
from apps.projects.models import Role
from benchmarks.load_people import signed_in_client
from benchmarks.load_site import Site, prepared_site

SLOWEST_SHOWN, PATIENCE_SECONDS = 25, 30
GAVE_UP = 0  # In place of a status.


class TooLong(BaseException):
    """Not an `Exception`, which Django would turn into a page."""


def _give_up(*_: object) -> None:
    raise TooLong


@dataclass(frozen=True)
class Fetch:
    url: str
    status: int
    milliseconds: float
    queries: list[dict[str, str]]


def fetch(client: Client, url: str) -> Fetch:
    """Of a download, it reads only the start."""
    connection.queries_log.clear()
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(PATIENCE_SECONDS)
    with CaptureQueriesContext(connection) as queries:
        began = time.perf_counter()
        try:
            status = client.get(url).status_code
        except TooLong:
            status = GAVE_UP
        signal.alarm(0)
        milliseconds = 1000 * (time.perf_counter() - began)
    if status == GAVE_UP:
        connection.close()  # It may be in the middle of a query.
    return Fetch(url, status, milliseconds, list(queries))


def routes(patterns: Sequence[Any], space: str = "", given: Sequence[str] = ()) -> Iterator[tuple[str, list[str]]]:
    """Each one's name and parameters."""
    for pattern in patterns:
        parameters = [*given, *pattern.pattern.regex.groupindex]
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else space, parameters)
        else:
            yield f"{space}{pattern.name}", parameters


def _arguments(site: Site) -> dict[str, list[Any]]:
    release, project = site.release, site.release.project
    assignment = next_assignment(access_to(site.people[Role.ANNOTATOR][0], project.id, MEMBERS))
    rows = {
        "project_id": [project],
        "corpus_id": [release.source, release.corpus],
        "release_id": [release],
        "batch_id": project.batches.all(),
        "assignment_id": [assignment] if assignment else [],
        "item_id": Item.objects.filter(batch=site.batch, state=Item.State.WAITING)[:1],
        "job_id": project.jobs.all()[:1],
        "label_id": project.labels.all()[:1],
        "sample_id": project.audit_samples.all()[:1],
        "request_id": project.requests.all()[:1],
        "recipient_id": project.recipients.all()[:1],
    }
    others = {"note_id": [site.notes[0].uid, site.released[0]], "patient_id": [site.notes[0].patient.uid]}
    return {name: [row.pk for row in own] for name, own in rows.items()} | others


def every_page(site: Site) -> Iterator[tuple[str, Fetch | None, Fetch | None]]:
    """Each GET route's first fetch and its second, by the first role that may. None where there is no such thing."""
    clients = [signed_in_client(users[0]) for users in site.people.values()]
    arguments = _arguments(site)
    for name, parameters in routes(get_resolver().url_patterns):
        statuses = set()
        for values in product(*(arguments.get(parameter, ()) for parameter in parameters)):
            url = reverse(name, kwargs=dict(zip(parameters, values, strict=True)))
            for client in clients:
                statuses.add((first := fetch(client, url)).status)
                if first.status not in (403, 404, 405):
                    yield name, first, first if first.status == GAVE_UP else fetch(client, url)
                if first.status != 403:
                    break
        if statuses <= {403, 404}:
            yield name, None, None


def print_every_page(people: int = 50, seed: int = 0) -> None:
    """Django must be set up. A server error ends it, once all is printed."""
    found = list(every_page(prepared_site(people, seed)))
    fetched = sorted((one for one in found if one[2]), key=lambda one: -one[2].milliseconds)
    print("| Route | Status | First time, ms | Again | Queries |\n|---|---|---|---|---|")
    for name, first, again in fetched[:SLOWEST_SHOWN]:
        times = f"{first.milliseconds:.0f} | {again.milliseconds:.0f}"
        print(f"| {name} | {again.status or 'gave up'} | {times} | {len(again.queries)} |")
    slow = [sum(one[column].milliseconds > 300 for one in fetched) for column in (1, 2)]
    print(f"Of {len(fetched)} addresses, {slow[0]} took over 300 ms the first time, and {slow[1]} again.")
    print(f"The most queries: {max(len(again.queries) for _, _, again in fetched)}.")
    print(f"Routes for things that this site lacks, or for administrators: {len(found) - len(fetched)}.")
    if failed := [name for name, first, again in fetched if max(first.status, again.status) >= 500]:
        sys.exit(f"Server errors: {', '.join(failed)}")
