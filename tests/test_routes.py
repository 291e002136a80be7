"""Every route, with every method, as every kind of person."""

from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from apps.releases.models import Release
from apps.releases.services import start_release
from apps.taggers.models import Evaluation, Tagger
from apps.taggers.services import start_evaluation, start_training
from tests.factories import Team, client_for, finished, note, ward_notes
from tests.routes import EVERYONE, MEMBERS, SECRET, route

METHODS = ("get", "post", "put", "patch", "delete")


def build_world(team):
    """A project with something of every kind in it. An app's `routes` may add what only it needs."""
    secret = note(f"{SECRET}-1", f"Mr. [{SECRET}](PATIENT) is well.", patient=f"{SECRET}-2", ward=SECRET)
    corpus = team.corpus([secret, *ward_notes(3)])
    layer = corpus.layers.get()
    job = finished(start_training(actor=team.manager, project=team.project, layers=[layer], engine="crf"))
    tagger = Tagger.objects.get()
    finished(start_evaluation(actor=team.manager, gold=layer, tagger=tagger))
    finished(start_release(actor=team.manager, source=corpus, tagger=tagger))
    return SimpleNamespace(
        team=team,
        project=team.project.id,
        corpus=corpus,
        layer=layer,
        note=corpus.notes.get(external_id=secret.id),
        job=job,
        tagger=tagger,
        evaluation=Evaluation.objects.get(),
        release=Release.objects.get(),
    )


def declared_routes(world):
    routes = [route("healthz", get=EVERYONE), route("api:schema", get=EVERYONE), route("api:docs", get=EVERYONE)]
    routes.append(route("metrics", get=()))
    for path in sorted(Path(__file__).parent.glob("*/routes.py")):
        routes += import_module(f"tests.{path.parent.name}.routes").routes(world)
    return routes


def route_names(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from route_names(pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else prefix)
        else:
            yield f"{prefix}{pattern.name}"


def attempt(client, method, url):
    """The response and its body, with whatever the request changed rolled back."""
    cookies = client.cookies.output(header="")
    with transaction.atomic():
        response = getattr(client, method)(url)
        body = b"".join(response) if response.streaming else response.content
        transaction.set_rollback(True)
    client.cookies.load(cookies)
    return response, body


def fault(one, method, persona, response, body):
    status = response.status_code
    sent_to_sign_in = status == 302 and response.url.startswith(reverse("accounts:sign-in") + "?next=")
    if SECRET.encode() in body and persona not in one.shows_notes_to:
        return "saw a note"
    if persona in one.methods.get(method, ()):
        return f"was refused with {status}" if status in (401, 403, 404, 405) or sent_to_sign_in else None
    if status == 405 and method not in one.methods:
        return None
    if one.name == "metrics":  # For a token that no person holds.
        return None if status == 404 else f"got {status}"
    if persona == "stranger":
        return None if status == 401 or sent_to_sign_in else f"got {status}, and was not asked to sign in"
    inside_a_project = any(allowed <= MEMBERS for allowed in one.methods.values()) and one.arguments
    refusals = (404,) if inside_a_project and persona not in MEMBERS else (403, 404)
    return None if status in refusals else f"got {status}"


def test_every_route_admits_exactly_the_roles_that_it_declares(team, settings):
    settings.SESSION_ENGINE = "django.contrib.sessions.backends.signed_cookies"  # It makes thousands of requests.
    world = build_world(team)
    routes = declared_routes(world)
    assert sorted({one.name for one in routes}) == sorted(route_names(get_resolver().url_patterns))

    clients = {name: Client() if name == "stranger" else client_for(getattr(team, name)) for name in sorted(EVERYONE)}
    neighbours = Team(prefix="other-")
    neighbour = client_for(neighbours.manager)
    faults = []
    for one in routes:
        url = reverse(one.name, args=one.arguments) + one.query
        # A method that the route does not answer is tried by someone whom it admits for another.
        admitted = set().union(*one.methods.values()) - {"stranger"}
        furthest = min(admitted & {"manager"} or admitted or {"manager"})
        for method in METHODS:
            for persona in clients if method in one.methods else [furthest]:
                if found := fault(one, method, persona, *attempt(clients[persona], method, url)):
                    faults.append(f"{method.upper()} {one.name}: the {persona} {found}")
        if one.arguments[:1] == [world.project] and len(one.arguments) > 1:
            smuggled = reverse(one.name, args=[neighbours.project.id, *one.arguments[1:]]) + one.query
            for method in one.methods:
                status = attempt(neighbour, method, smuggled)[0].status_code
                if status != (404 if "manager" in one.methods[method] else status) or status not in (403, 404):
                    faults.append(f"{method.upper()} {one.name}: another project's manager got {status}")
    assert not faults, "\n".join(faults)
