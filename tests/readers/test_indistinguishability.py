"""Nothing that a reader is sent in stage 1 depends on the answer key."""

import re
from types import SimpleNamespace

from django.urls import get_resolver, resolve

from apps.corpora.models import Layer
from apps.readers.models import Phase
from tests.factories import client_for
from tests.readers.studies import LEAKS, Person, add_layer, leaky_release, span_of, study_of

_OWN = re.compile(rb'[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|name="csrfmiddlewaretoken" value="\w+"')


def two_studies(team, monkeypatch):
    """Of one release. By the second gold, other words leaked, and one surrogate replaced a false tag."""
    release = leaky_release(team)
    # The practice notes' surrogates are drawn anew for each study, and are to be the same text too.
    monkeypatch.setattr("apps.surrogates.core.keys.secrets", SimpleNamespace(token_bytes=bytes))
    first = study_of(team, release)
    gold = {entry.note_id: entry.spans for entry in release.source.layers.first().entries.all()}

    def otherwise(row):
        if row.external_id.startswith("n5"):
            return gold[row.id]
        spans = [span for span in gold[row.id] if row.text[span.start : span.end] not in (*LEAKS, "Holt")]
        return spans + [span_of(row.text, word, "DATE") for word in ("gout", "well", "saw") if word in row.text]

    add_layer(team, release.source, otherwise, Layer.Origin.GOLD)
    return first, study_of(team, release)


def responses(person):
    """All that the reader can get, up to the end of stage 1: every route, and every kind of error."""
    team, study, api, pages, seen = person.team, person.study, person.api, client_for(person.user), []

    def ask(client, url, body=None):
        answer = client.get(url) if body is None else client.post(url, body)
        headers = {name: value for name, value in answer.items() if name != "Expires"}
        name = resolve(url.partition("?")[0]).view_name
        seen.append((name, answer.status_code, _OWN.sub(b"", str(headers).encode()), _OWN.sub(b"", answer.content)))
        return answer

    def look_around():
        for name in ("projects:overview", "api:readings"):
            ask(pages, team.url(name))
        for name in ("readers:task", "api:reading", "readers:study", "api:study"):
            ask(pages, team.url(name, study.id))
        ask(pages, team.url("api:study-results", study.id, 1))
        ask(pages, person.url("api:reading-notes", stage=2))
        ask(api, team.url("api:reading", study.id), {"phase": "stage-2"})

    for phase in (Phase.AGREEMENT, Phase.LESSON):
        look_around()
        ask(pages, team.url("readers:task", study.id), {"phase": phase, "accept": "on"})
    look_around()
    for line in ask(api, person.url("api:reading-notes")).json():
        ask(api, person.url("api:reading-changes", line["number"]), {"key": "k", "revision": 0, "action": "read"})
        ask(pages, person.url("readers:feedback", line["number"]))
    ask(api, team.url("api:reading", study.id), {"phase": "practice"})
    person.stage = 1
    look_around()
    lines = ask(api, person.url("api:reading-notes")).json()
    for number in range(1, len(lines) + 2):
        text = ask(api, person.url("api:reading-note", number)).json().get("text", "")
        words = [{"start": word.start(), "end": word.end(), "label": "date"} for word in re.finditer(r"\w+", text)]
        changes = [{"add": words}, {"remove": words[::2]}, {"add": [{"start": 0, "end": 9999, "label": "date"}]}]
        changes += [
            {"add": [{"start": 0, "end": 1, "label": "phone"}], "revision": 2},
            {"action": "read", "revision": 0},
        ]
        for revision, change in enumerate(changes):
            ask(api, person.url("api:reading-changes", number), {"key": f"k{revision}", "revision": revision} | change)
        for name in ("readers:note", "readers:patient", "readers:feedback", "api:reading-feedback"):
            ask(pages, person.url(name, number))
    for query in (*LEAKS, "gout", "Orla", "Holt", "03/14/2021", "e", "nothing", ""):
        ask(api, person.url("api:reading-search"), {"query": query})
    ask(pages, person.url("readers:marks") + "?order=doubt")
    ask(
        pages,
        person.url("readers:marks"),
        {"number": 1, "revision": 2, "start": 0, "end": 2, "label": "date", "confidence": "sure"},
    )
    ask(api, team.url("api:reading-time", study.id, 1), {"seconds": 1})
    look_around()
    return seen


def reading_routes(patterns, address=""):
    for pattern in patterns:
        if hasattr(pattern, "url_patterns"):
            yield from reading_routes(pattern.url_patterns, address + str(pattern.pattern))
        elif "/reading/" in address + str(pattern.pattern):
            yield pattern.name


def test_two_studies_with_one_text_and_different_keys_give_the_same_responses_throughout_stage_1(team, monkeypatch):
    studies = two_studies(team, monkeypatch)
    corpora = [study.corpora.get() for study in studies]
    texts, keys = (
        [list(one.notes.filter(arm="release").order_by("practice", "number").values_list(field)) for one in corpora]
        for field in ("text", "key")
    )
    assert texts[0] == texts[1]
    assert all(one != other for one, other in zip(keys[0][:6], keys[1][:6], strict=True))
    assert [[tally.leaks for tally in one.tallies.values()] for one in corpora] == [[3, 1, 0], [0, 0, 5]]

    people = [Person(team, study) for study in studies]
    for person in people:
        person.user.name = "Sam"
        person.user.save()
    first, second = map(responses, people)
    for one, other in zip(first, second, strict=True):
        assert one == other
    assert {status for _, status, _, _ in first} == {200, 204, 302, 400, 403, 404, 409}
    assert set(reading_routes(get_resolver().url_patterns)) <= {name.partition(":")[2] for name, *_ in first}

    # The comparison can tell keys apart: in stage 2 it does.
    counts = [person.end("stage-1").json()["corpora"] for person in people]
    assert counts[0] != counts[1]
