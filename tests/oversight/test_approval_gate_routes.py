"""No route lets anything out without approval. The routes are those of the walk, which fails on one that it lacks."""

import json

from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from apps.attacks import tables as attack_tables
from apps.audit.models import Entry
from apps.corpora.models import Note
from apps.exports.services import Content
from apps.lab import tables as lab_tables
from apps.oversight.models import Request
from apps.projects.models import Project
from apps.readers.models import StudyNote
from apps.readers.reports import tables as reader_tables
from tests.factories import PASSWORD, api_for, client_for, signed_in_api_for
from tests.routes import SECRET
from tests.test_routes import build_world, declared_routes, route_names

TABLES = [attack_tables.TABLES, lab_tables.TABLES, reader_tables.TABLES]
# What the forms that end in a file ask for.
BODY = {"password": PASSWORD, "download": "yes", "to": "jsonl"}
PASSAGE = 16

# The answers that may hold the secret, which is also a note's id, a patient's id and a metadata value.
NAMES_ONLY = {
    **dict.fromkeys(
        ("api:patient-holdings", "api:patient-statement", "disclosures:patient-statement"),
        "one patient's own id, on the statement that they are owed",
    ),
    "api:opt-outs": "the ids of patients who opted out",
    "api:opt-out": "the ids of patients who opted out",
    "api:stopped-release": "the ids of notes that failed",
    "api:batch-notes": "the ids of a batch's notes",
    "api:staff": "the staff roster",
}
# One note at a time, for the editors in someone's browser.
READ_WHEN_SIGNED_IN = {"api:note", "api:compare", "api:release-preview", "api:adjudication", "api:next-adjudication"}
OWN_WORK = {"api:assignment", "api:next-assignment"}


def calls(routes):
    """Each route's addresses and methods, with the person who gets furthest. A route of tables is tried with each."""
    for one in routes:
        last = one.arguments[-1] if one.arguments else None
        variants = [[*one.arguments[:-1], name] for own in TABLES if last in own for name in own] or [one.arguments]
        for method, allowed in one.methods.items():
            if method != "delete" and allowed and not one.name.startswith(("accounts:", "api:schema")):
                persona = "manager" if "manager" in allowed else min(allowed)
                yield from ((one.name, method, reverse(one.name, args=each) + one.query, persona) for each in variants)


def attempt(client, method, url):
    """The response, its body, what it sent, and whether it was refused that. What it changed is rolled back."""
    with transaction.atomic():
        newest = Entry.objects.first().number
        response = client.get(url) if method == "get" else getattr(client, method)(url, BODY)
        body = b"".join(response) if response.streaming else response.content
        entries = list(Entry.objects.filter(number__gt=newest, action__startswith="export."))
        transaction.set_rollback(True)
    sent = [one.details["content"] for one in entries if one.action == "export.send"]
    was_refused = any(one.action == "export.refuse" for one in entries) or b"officer's approval" in body
    return response, body.decode(errors="replace"), sent, was_refused


def passages(text):
    return {text[start : start + PASSAGE] for start in range(len(text) - PASSAGE + 1)}


def test_no_route_exports_without_approval(team, monkeypatch):
    routes = declared_routes(build_world(team))
    assert {one.name for one in routes} == set(route_names(get_resolver().url_patterns))
    assert team.project.is_governed()
    Request.objects.update(state=Request.State.WITHDRAWN)
    # Of a page it matters only whether it is a file, and drawing them all would take most of this test's time.
    monkeypatch.setattr("django.template.backends.django.Template.render", lambda *_, **__: "")
    texts = [*Note.objects.values_list("text", flat=True), *StudyNote.objects.values_list("text", flat=True)]
    known = set().union(*(passages(json.dumps(text, ensure_ascii=False)[1:-1]) for text in texts))
    makers, clients = {"page": client_for, "signed in": signed_in_api_for, "token": api_for}, {}

    def taken(name, method, url, persona, how):
        """What left, if anything did; and whether the gate refused."""
        if (persona, how) not in clients:
            clients[persona, how] = Client() if persona == "stranger" else makers[how](getattr(team, persona))
        response, body, sent, was_refused = attempt(clients[persona, how], method, url)
        holds_text = not known.isdisjoint(passages(body)) or (SECRET in body and name not in NAMES_ONLY)
        if response.streaming or "Content-Disposition" in response:
            is_paperwork = sent and not Content(sent[0]).is_about_patients and not holds_text
            return None if is_paperwork else (sent or ["a file that was not audited"])[0], False
        is_read = how == "page" or name == "api:upload"  # The caller's own file, on its way in.
        is_read |= how == "signed in" and name in READ_WHEN_SIGNED_IN
        is_read |= name in OWN_WORK or persona == "reader"  # An internal reader, at their desk.
        return "text" if holds_text and not is_read else None, was_refused

    faults, refused = [], []
    for call in calls(routes):
        for how in ("token", "signed in") if call[0].startswith("api:") else ("page",):
            found, was_refused = taken(*call, how)
            faults += [f"{call[1].upper()} {call[0]} ({how}) gave {found}"] if found else []
            refused += [(*call, how)] if was_refused and how != "signed in" else []
            if how == "token" and not (found or was_refused):
                break  # Being signed in opens nothing more where a token was neither refused nor given text.
    assert not faults, "\n".join(faults)

    # The same calls do deliver where there never was an officer, so it was the gate that stopped them.
    Project.objects.update(governed_since=None)
    delivered = {(call[0], taken(*call)[0]) for call in refused}
    assert {found for _, found in delivered} >= {"originals", "release", "answer-key", "crosswalk", "key", "model"}
    assert {name for name, found in delivered if found == "text"} >= {
        *("api:notes", "api:search-notes", "api:note", "api:compare", "api:adjudication"),
        *("api:study-leaks", "api:released-notes"),
    }
