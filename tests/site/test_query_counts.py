"""No page and no API route makes more queries on a larger site."""

import re
import sys
from collections import Counter

import pytest
from django.db import connection
from django.urls import reverse

from apps.oversight.samples.results import bounds_by_release
from tests.factories import client_for
from tests.growing import Grower
from tests.test_routes import attempt, build_world, declared_routes

pytestmark = pytest.mark.whole_site


def queries_of(client, url):
    """The status, and how many queries each place in the code made."""
    seen = Counter()

    def count(execute, sql, *rest):
        own, frame = [], sys._getframe()
        while frame := frame.f_back:
            own += [(frame.f_code, frame.f_lineno)] if "/apps/" in frame.f_code.co_filename else []
        if "SAVEPOINT" not in sql:
            places = " < ".join(f"{code.co_filename.rpartition('/apps/')[2]}:{line}" for code, line in own[:3])
            seen[f"{re.findall(r'FROM .([a-z_]+)', sql)[:1]} at {places}"] += 1
        return execute(sql, *rest)

    with connection.execute_wrapper(count):
        return attempt(client, "get", url)[0].status_code, seen


def test_no_route_makes_more_queries_on_a_larger_site(team, settings):
    settings.SESSION_ENGINE = "django.contrib.sessions.backends.signed_cookies"  # Stored ones are saved by the clock.
    visits = {}
    for one in declared_routes(build_world(team)):
        if allowed := set(one.methods.get("get", ())) - {"stranger"}:
            persona = min(allowed & {"manager"} or allowed)
            visits[one.name, reverse(one.name, args=one.arguments) + one.query] = persona
    clients = {persona: client_for(getattr(team, persona)) for persona in set(visits.values())}
    grower = Grower()

    def visit_all():
        grower.grow()  # The first time too: with one of a thing, a page may leave out a query that it makes for two.
        bounds_by_release(team.project, team.project.releases.all())  # Stored by the first page after a change.
        return {(name, url): queries_of(clients[persona], url) for (name, url), persona in visits.items()}

    smaller, patients = visit_all(), team.project.patients.count()
    larger = visit_all()
    assert team.project.patients.count() > patients
    assert sum(status == 200 for status, _ in larger.values()) > 0.8 * len(visits)
    grown = [
        f"{name}: {before.total()} queries, then {after.total()}, with more of {'; '.join(after - before)}"
        for (name, url), (_, before) in smaller.items()
        if (after := larger[name, url][1]).total() > before.total()
    ]
    assert not grown, "\n".join(grown)
