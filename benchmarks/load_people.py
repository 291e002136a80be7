"""The scripted people of the load benchmark. Each waits for an answer, pauses for a random time, and goes on."""

import json
import random
import re
import time
from contextlib import closing, suppress
from html import unescape
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.test import Client
from django.utils.crypto import get_random_string

from apps.accounts.models import User
from apps.corpora.models import Corpus
from apps.projects.models import Role
from benchmarks.load import SEARCH, WARM_UP_SECONDS
from benchmarks.load_site import Site

# The means of exponential pauses, in seconds: between two edits of a note, and on a page.
EDITING, READING = 5, 8


class TimeIsUp(Exception):
    pass


def signed_in_client(user: User) -> Client:
    client = Client(headers={"host": "localhost"}, raise_request_exception=False)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


class Person:
    pause = READING

    def __init__(self, site: Site, user: User, port: int, seed: int) -> None:
        self.site, self.port, self.draw = site, port, random.Random(f"{seed} {user.username}")
        self.waits: list[tuple[str, float]] = []
        session, token = signed_in_client(user).cookies[settings.SESSION_COOKIE_NAME].value, get_random_string(32)
        cookies = f"{settings.SESSION_COOKIE_NAME}={session}; {settings.CSRF_COOKIE_NAME}={token}"
        self.headers = {"Cookie": cookies, "X-CSRFToken": token}

    def work(self, start: float, end: float) -> list[tuple[str, float]]:
        """The waits that began between the two times."""
        self.start, self.end = start, end
        time.sleep(self.draw.uniform(0, WARM_UP_SECONDS / 2))
        with suppress(TimeIsUp):
            while True:
                self.task()
        return self.waits

    def task(self) -> None:
        raise NotImplementedError

    def think(self) -> None:
        time.sleep(max(0, min(self.draw.expovariate(1 / self.pause), self.end - time.monotonic())))
        if time.monotonic() >= self.end:
            raise TimeIsUp

    def page(self, kind: str, url: str, form: dict[str, Any] | None = None) -> str:
        body = self._timed(kind, url, form and urlencode(form), "application/x-www-form-urlencoded")
        self.think()
        return body

    def call(self, kind: str, url: str, data: dict[str, Any] | None = None) -> Any:
        body = None if data is None else json.dumps(data)
        return json.loads(self._timed(kind, url, body, "application/json") or "null")

    def _timed(self, kind: str, url: str, body: str | None, content_type: str) -> str:
        began = time.monotonic()
        while True:
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
                connection.request("POST" if body else "GET", url, body, {**self.headers, "Content-Type": content_type})
                response = connection.getresponse()
                answer, onward = response.read().decode(), response.getheader("Location", "")
            if response.status >= 400 or (onward and not onward.startswith("/projects/")):
                raise RuntimeError(f"{kind}: status {response.status} from {url}")
            if not onward:
                break
            url, body = onward, None
        self.here = url
        if began >= self.start:
            self.waits.append((kind, 1000 * (time.monotonic() - began)))
        return answer


class Annotator(Person):
    """Opens a note, makes three edits, and finishes it. One time in five, they come by their list of work."""

    pause = EDITING

    def task(self) -> None:
        by_page = self.draw.random() < 0.2
        if by_page:
            self.page("Annotation: own work", self.site.url("annotation:work"))
        note = self.call("Editor: open a note", self.site.url("api:next-assignment"), {})
        if note is None:
            raise RuntimeError("The batch is used up. Run this on a new site.")
        if by_page:
            self.page("Annotation: the editor's page", self.site.url("annotation:annotate", note["id"]))
        self.edit(note, "api:assignment-changes")

    def edit(self, note: dict[str, Any], route: str) -> None:
        word = self.draw.choice(list(re.finditer(r"\S+", note["text"])))
        span = {"start": word.start(), "end": word.end(), "label": "PATIENT"}
        for edit in ({"remove": note["spans"]}, {"add": [span]}, {"seconds": 5}, {"action": "finish"}):
            self.think()
            sent = {"key": get_random_string(16), "revision": note["revision"], **edit}
            note |= self.call("Editor: save", self.site.url(route, note["id"]), sent)


class Adjudicator(Annotator):
    """Adjudicators share their drafts, so these divide the notes among themselves by number."""

    def __init__(self, site: Site, user: User, port: int, seed: int) -> None:
        super().__init__(site, user, port, seed)
        self.turn, self.turns = site.people[Role.ADJUDICATOR].index(user), len(site.people[Role.ADJUDICATOR])

    def task(self) -> None:
        self.page("Annotation: the list to adjudicate", self.site.url("annotation:adjudications"))
        for item in self.call("Editor: list", self.site.url("api:adjudications") + "?page_size=500")["results"]:
            if item["state"] == "waiting" and item["number"] % self.turns == self.turn:
                note = self.call("Editor: open a note", self.site.url("api:adjudication", item["id"]))
                self.edit(note, "api:adjudication-changes")
                return


class Manager(Person):
    def task(self) -> None:
        tasks = {self.search: 10, self.filter: 3, self.browse: 2, self.review: 2, self.oversee: 2}
        self.draw.choices(list(tasks), list(tasks.values()))[0]()

    def corpus(self) -> Corpus:
        return self.draw.choice([self.site.release.source, self.site.release.corpus])

    def search(self) -> None:
        kind, queries = self.draw.choice([pair for pair in self.site.queries.items() if pair[1]])
        self.read_on(self.page(SEARCH + kind, self.corpus().get_absolute_url(), {"query": self.draw.choice(queries)}))

    def filter(self) -> None:
        note, layer = self.draw.choice(self.site.notes), self.site.layer
        field, value = self.draw.choice(sorted(note.meta.items()))
        filters = {
            "label": {"layer": layer.id, "label": self.draw.choice(sorted(layer.label_counts))},
            "metadata": {"field": field, "value": value},
            "id": {"identifier": self.draw.choice([note.external_id, note.patient_ref])},
        }
        kind = self.draw.choice(list(filters))
        self.read_on(self.page(f"{SEARCH}by {kind}", layer.corpus.get_absolute_url(), filters[kind]))

    def browse(self) -> None:
        corpus = self.corpus()
        number = self.draw.choice([1, self.draw.randint(1, corpus.note_count // 25)])
        self.read_on(self.page("Notes: the first page, or any", f"{corpus.get_absolute_url()}?page={number}"))

    def read_on(self, results: str) -> None:
        """Of three lists, they open a note from one, and turn the page of another."""
        choice = self.draw.randrange(3)
        if choice == 0 and (notes := re.findall(r'href="([^"]+/notes/[0-9a-f-]{36}/[^"]*)"', results)):
            self.page("Notes: one note", unescape(self.draw.choice(notes)))
        elif choice == 1 and (onward := re.search(r'rel="next" href="([^"]+)"', results)):
            self.page("Notes: the next page", self.here.partition("?")[0] + unescape(onward[1]))

    def review(self) -> None:
        site, release = self.site, self.site.release.id
        self.page("Release: its page", site.url("releases:release", release))
        self.page("Release: doubtful places", site.url("releases:review", release))
        self.page("Release: comparison", site.url("releases:compare", release, self.draw.choice(site.released)))

    def oversee(self) -> None:
        self.page("Project: overview", self.site.url("projects:overview"))
        self.page("Annotation: a batch", self.site.url("annotation:batch", self.site.batch.id))


class Officer(Manager):
    def task(self) -> None:
        self.draw.choice([self.weigh, self.look_up, self.follow_trail, self.review, self.search])()

    def weigh(self) -> None:
        self.page("Oversight: dashboard", self.site.url("oversight:dashboard"))
        self.page("Oversight: evidence", self.site.url("oversight:evidence", self.site.release.corpus_id))

    def look_up(self) -> None:
        sought = {"identifier": self.draw.choice(self.site.notes).patient_ref}
        self.page("Oversight: find a patient", self.site.url("disclosures:patients"), sought)

    def follow_trail(self) -> None:
        chosen = self.draw.choice(["", "?page=2", "?action=note.read"])
        self.page("Oversight: audit trail", self.site.url("projects:audit") + chosen)


def people_on(site: Site, port: int, seed: int) -> list[Person]:
    kinds = {Role.MANAGER: Manager, Role.OFFICER: Officer, Role.ADJUDICATOR: Adjudicator, Role.ANNOTATOR: Annotator}
    return [kinds[role](site, user, port, seed) for role, users in site.people.items() for user in users]
