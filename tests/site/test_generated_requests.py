"""Schemathesis writes right and wrong requests from the API's schema, for rows that exist. None may crash."""

import json
import re
import traceback

import pytest
import schemathesis
from django.db import transaction
from django.urls import reverse
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from apps.jobs import worker
from tests.factories import PASSWORD, api_for
from tests.test_routes import build_world, declared_routes

pytestmark = pytest.mark.whole_site

EXAMPLES = 8
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def made_plausible(value, name, known):
    """A made-up id or password is refused before any other field is looked at."""
    if isinstance(value, dict):
        return {key: made_plausible(one, key, known) for key, one in value.items()}
    if isinstance(value, list):
        return [made_plausible(one, name, known) for one in value]
    if isinstance(value, str) and (name == "password" or UUID.fullmatch(value)):
        return str(known.get(name, value))
    return value


def send(client, method, url, case, known):
    query = {name: str(value).encode(errors="replace") for name, value in (case.query or {}).items()}
    has_body = isinstance(case.body, dict | list | str | int | float)
    body = json.dumps(made_plausible(case.body, "", known), default=str) if has_body else ""
    with transaction.atomic():
        response = client.generic(method, url, body, content_type="application/json", query_params=query)
        if response.streaming:
            b"".join(response)
        transaction.set_rollback(True)
    return response


def cases(operation, mode):
    drawn = []

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(generation_mode=mode))
    def draw(case):
        drawn.append(case)

    try:
        draw()
    except (Unsatisfiable, schemathesis.core.control.SkipTest):
        assert mode == GenerationMode.NEGATIVE
    return drawn


def test_no_request_that_the_schema_suggests_crashes_the_api(team, monkeypatch):
    world = build_world(team)
    routes = [one for one in declared_routes(world) if one.name.startswith("api:")]
    monkeypatch.setattr(worker, "work_on", lambda job: None)  # A request could ask for days of training.
    schema = schemathesis.openapi.from_dict(
        json.loads(json.dumps(SchemaGenerator().get_schema(public=True), default=str))
    )
    corpus, layer = world.corpus.id, world.layer.id
    known = {"password": PASSWORD, "tagger": world.tagger.id, "release": world.release.id, "user": team.annotator.id}
    known |= dict.fromkeys(("source", "corpus", "real", "subject"), corpus)
    known |= dict.fromkeys(("layer", "layers", "gold"), layer)
    clients, crashes, statuses = {}, set(), []
    for one in routes:
        url = reverse(one.name, args=one.arguments)
        for method, allowed in one.methods.items():
            operation = schema.find_operation_by_path(method.upper(), url)
            if operation is None or not (operation.query or operation.body):
                continue
            persona = min(allowed & {"manager"} or allowed - {"stranger"})
            if persona not in clients:
                clients[persona] = api_for(getattr(team, persona))
            for case in (case for mode in GenerationMode for case in cases(operation, mode)):
                try:
                    statuses.append(send(clients[persona], method.upper(), url, case, known).status_code)
                except Exception as error:
                    place = [frame for frame in traceback.extract_tb(error.__traceback__) if "/apps/" in frame.filename]
                    crashes.add(f"{method} {one.name}: {type(error).__name__} at {place[-1:]}: {str(error)[:120]}")
    assert not crashes, "\n".join(sorted(crashes))
    assert max(statuses) < 500
    assert sum(status < 300 for status in statuses) > 200
