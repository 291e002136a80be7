"""Markup and a formula in all that people type, and then every page, chart, PDF, export, header and mail."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
from django.apps import apps
from django.core import mail
from django.db.models import CharField, F, TextField, Value
from django.db.models.functions import Concat, Left
from django.urls import resolve, reverse

from apps.accounts.models import User
from apps.formats.core.writing import WRITERS
from apps.notices.mailing import send_due
from apps.projects.models import Project
from tests.disclosures.marked import crawl
from tests.factories import PASSWORD, api_for, client_for
from tests.site.markup import MARKUP, TYPED, forms_of, links_of, read
from tests.site.outlets import undone
from tests.site.story import Story
from tests.test_routes import attempt, build_world, declared_routes

pytestmark = pytest.mark.whole_site

FIELDS = re.compile(r"\w*name|title|description|reason|comment|purpose|justification|answer|general|terms|report")
MORE = {"conclusion", "contact", "invitee", "irb_number", "summary", "error", "details", "withdrawn_because"}
# The product's own names, a typed one that only takes letters, and a code.
NOT_TYPED = re.compile(r"(auth|axes|contenttypes|audit)\..*|accounts.User.username|corpora.Label.name|.*Finding.reason")


def type_everywhere():
    """In front of what is there, so that what had to be unique still is."""
    typed = set()
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            name = f"{model._meta.label}.{field.name}"
            is_free = isinstance(field, CharField | TextField) and not field.choices and not NOT_TYPED.fullmatch(name)
            if is_free and (FIELDS.fullmatch(field.name) or field.name in MORE or name == "annotation.Question.text"):
                text = Left(Concat(Value(TYPED), F(field.name), output_field=TextField()), field.max_length or 9999)
                if model._base_manager.exclude(**{field.name: ""}).update(**{field.name: text}):
                    typed.add(name)
    return typed


class Reader:
    """Keeps, by route, where the markup was shown as text and what was wrong."""

    def __init__(self):
        self.shown, self.faults = set(), set()

    def __call__(self, route, response, body=None):
        kinds, faults = read(response, body)
        self.shown |= {(kind, route) for kind in kinds}
        self.faults |= {f"{route}: {fault}" for fault in faults}

    @property
    def counts(self):
        return Counter(kind for kind, _ in self.shown)

    def routes(self, kind):
        return {route for own, route in self.shown if own == kind}


def route_of(url):
    return resolve(urlsplit(url).path).view_name


def pages_of(team, routes):
    """Each route that can be opened, with its address and a client who may."""
    clients = {}
    for one in routes:
        if (allowed := set(one.methods.get("get", ())) - {"stranger"}) and one.name != "api:schema":
            poster = allowed & set(one.methods.get("post", ())) or allowed
            persona = min(poster & {"manager"} or poster)
            if persona not in clients:
                clients[persona] = client_for(getattr(team, persona))
            yield one.name, reverse(one.name, args=one.arguments) + one.query, clients[persona]


def fill_in(client, url, form, see):
    """Type in every box. Boxes that the form refuses get their own values back, so that it may take the others."""
    method, action, values, boxes = form
    url = urljoin(url, action)
    route, secret = route_of(url), {"password": PASSWORD} if "password" in values else {}
    while boxes:
        body = values | secret | {name: f"{TYPED}{at}" for at, name in enumerate(boxes)}
        with undone():
            answer = getattr(client, method)(url, body, follow=True)
            see(route, answer)
        contexts = answer.context if isinstance(answer.context, list) else []
        errors = {name for context in contexts for name in getattr(context.get("form"), "errors", ())}
        if answer.redirect_chain or not errors.intersection(boxes):
            return route
        boxes = [name for name in boxes if name not in errors]
    return route


def test_what_is_stored_in_any_text_field_or_typed_in_any_form_stays_text(team, settings):
    settings.SESSION_ENGINE = "django.contrib.sessions.backends.signed_cookies"  # Others would be undone too.
    pages, see, filled = list(pages_of(team, declared_routes(build_world(team)))), Reader(), set()
    assert len(type_everywhere()) > 30
    refused = []
    for route, url, client in pages:
        response, body = attempt(client, "get", url)
        see(route, response, body)
        if response.status_code == 400:
            refused.append((route, url, client))
        filled |= {fill_in(client, url, form, see) for form in forms_of(response) if form.boxes}
    Project.objects.update(governed_since=None)  # Then no download is refused.
    for route, url, client in refused:
        see(route, *attempt(client, "get", url))
    assert not see.faults, "\n".join(sorted(see.faults))

    assert see.counts["page"] > 100
    assert len(filled) > 50
    assert see.counts.keys() >= {"csv", "chart", "pdf", "fragment"}


def test_what_is_typed_into_files_and_settings_stays_text(team, settings, tmp_path):
    """In notes, ids, metadata, columns, labels, file names, site rules, policies, cohorts, label values and designs."""
    settings.MODELS_FOLDER, settings.MAIL_NOTICES = tmp_path / "models", True
    assert team.officer
    User.objects.update(email="staff@hospital.example")
    story, see = Story(team, tmp_path, settings.MODELS_FOLDER, secret=TYPED, typed=TYPED).play(), Reader()
    send_due()
    sent = [one.message() for one in mail.outbox if MARKUP in one.subject]
    assert {message.get_content_type() for message in sent} == {"text/plain"}
    assert all(TYPED in message.get_payload(decode=True).decode() for message in sent)

    Project.objects.update(governed_since=None)
    manager, release = client_for(team.manager), story.released.id
    results = team.project.jobs.exclude(link="").order_by("created_at").values_list("link", flat=True)
    start = [
        team.url("projects:overview"),
        story.upload.get_absolute_url(),
        team.url("readers:results", story.study.id, 1),
    ]
    opened = crawl(manager, [*start, *results])
    files = [team.url("releases:download", release) + f"?to={to}" for to in WRITERS]
    files += [team.url("releases:crosswalk", release) + f"?of=notes&to={to}" for to in ("csv", "xlsx")]
    files += [link for page in opened.values() for link in links_of(page) if route_of(link).endswith("table")]
    for url, response in (opened | {url: manager.get(url) for url in dict.fromkeys(files)}).items():
        see(route_of(url), response)
    columns = {f"{part}-{at}": f"{TYPED}{at}" for part in ("keep", "name") for at in range(5)} | {"download": ""}
    for to in ("csv", "xlsx"):
        see("formats:export", manager.post(team.url("formats:export", story.corpus.id), {"to": to, **columns}))
    api = api_for(team.manager)
    for to in WRITERS:
        see("api:export", export := api.get(team.url("api:export", story.corpus.id), {"to": to}))
        assert export.status_code == 200, export.text
    fix = {"type": "miss", "text": story.son, "label": story.kin}
    for name, arguments, body in (
        ("releases:reach", [release], fix),
        ("disclosures:trace", [], {"excerpt": story.left.text}),
        ("attacks:new-linkage", [release], {"sizes": TYPED, "base_model": TYPED, "attributes": TYPED}),
        ("taggers:try-site-rules", [], {"sample": f"{story.son} came.", f"terms.{story.kin}": story.son}),
        ("formats:preview", [story.upload.id], {"column-text": f"={story.bed}"}),
    ):
        see(name, manager.post(team.url(name, *arguments), body, headers={"HX-Request": "true"}, follow=True))
    assert not see.faults, "\n".join(sorted(see.faults))

    assert see.counts.keys() == {"page", "fragment", "chart", "pdf", "csv", "tsv", "xlsx", "xml"}
    assert "formats:export" in see.routes("csv") & see.routes("xlsx")
    assert see.routes("chart") >= {"attacks:attack", "comparison:comparison", "lab:experiment", "readers:results"}
    assert see.routes("page") >= {"taggers:site-rules", "releases:policies", "comparison:trial", "synthesis:generator"}


def test_the_pages_scripts_never_set_markup():
    """The editor and the readers' desk draw notes in the browser, where the tests above do not look."""
    scripts = sorted((Path(__file__).parents[2] / "static").rglob("*.js"))
    sets_markup = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|ContextualFragment|setHTML")
    assert len(scripts) > 10
    assert [path.name for path in scripts if sets_markup.search(path.read_text())] == []
