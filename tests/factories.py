"""People, projects and notes for tests. The notes are model-written, about invented people."""

import re
from functools import cached_property

from django.test import Client
from django.urls import reverse
from rest_framework.test import APIClient

from apps.accounts import services as accounts
from apps.corpora.core.notes import Note, Span
from apps.corpora.models import Entry, Layer
from apps.corpora.schemes import start_project
from apps.corpora.storing import new_entry, store_notes
from apps.corpora.summaries import summarise_corpus, summarise_layer
from apps.projects.access import MEMBERS, access_to
from apps.projects.models import Role
from apps.projects.services import add_member

PASSWORD = "correct horse battery"


def make_user(username):
    return accounts.create_user(username=username, name=username.title(), password=PASSWORD)


class Team:
    """A project with one person in each role (`team.manager`, `team.officer`, ...), and two people with none."""

    def __init__(self, prefix="", language="en", scheme="hipaa"):
        self.prefix = prefix
        self.manager = make_user(f"{prefix}manager")
        self.project = start_project(actor=self.manager, name=f"{prefix}Ward notes", language=language, scheme=scheme)
        for role in Role:
            if role not in (Role.MANAGER, Role.OFFICER):
                setattr(self, role.value, self.add(f"{prefix}{role}", role))
        self.outsider = make_user(f"{prefix}outsider")
        self.administrator = make_user(f"{prefix}administrator")
        accounts.make_administrator(user=self.administrator)

    @cached_property
    def officer(self):
        """Appointed on first use, since from then on nothing leaves the project without approval."""
        return self.add(f"{self.prefix}officer", Role.OFFICER)

    def add(self, username, *roles):
        user = make_user(username)
        for role in roles:
            add_member(actor=None, project=self.project, user=user, role=role)
        return user

    def access(self, user):
        return access_to(user, self.project.id, MEMBERS)

    def url(self, name, *arguments):
        return reverse(name, args=[self.project.id, *arguments])

    def corpus(self, notes, name="Notes"):
        """Store notes. If any has spans, the corpus gets one imported layer."""
        corpus = self.project.corpora.create(name=name, created_by=self.manager)
        rows = store_notes(None, corpus, notes)
        summarise_corpus(corpus, None)
        corpus.save()
        if annotated := [(row, note.spans) for row, note in zip(rows, notes, strict=True) if note.spans is not None]:
            layer = corpus.layers.create(name="Imported", origin=Layer.Origin.IMPORTED, created_by=self.manager)
            Entry.objects.bulk_create(new_entry(None, layer, row, spans) for row, spans in annotated)
            summarise_layer(layer, None)
            layer.save()
        return corpus


def client_for(user):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def api_for(user):
    _, secret = accounts.create_token(user=user, name="tests", days=1)
    return APIClient(headers={"Authorization": f"Bearer {secret}"})


def signed_in_api_for(user):
    """The API as the pages' own scripts call it, with no token."""
    client = APIClient()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def note(id, marked, patient=None, **meta):
    """A note from text in which spans are written as `[Ana Ruiz](PATIENT)`."""
    text, spans, position = "", [], 0
    for match in re.finditer(r"\[([^]]+)\]\((\w+)\)", marked):
        text += marked[position : match.start()]
        spans.append(Span(len(text), len(text) + len(match[1]), match[2]))
        text, position = text + match[1], match.end()
    return Note(id, text + marked[position:], patient, tuple(spans), meta)


def ward_notes(count, start=0):
    """Regular notes, one for each patient, that a tagger learns in a moment."""
    given = ["Orla", "Tamsin", "Dana", "Ines", "Tova", "Nia", "Ada"]
    family = [
        "Vennick",
        "Weller",
        "Quillford",
        "Pardo",
        "Brill",
        "Holt",
        "Marrow",
        "Tull",
        "Okafor",
        "Lindqvist",
        "Bay",
    ]
    return [
        note(
            f"n{n}",
            f"Patient: [{given[n % 7]} {family[n % 11]}](PATIENT)\nMRN: [{4471000 + n * 37}](MRN)\n"
            f"Seen on [{n % 12 + 1:02}/{n % 15 + 13}/2021](DATE) by Dr. [{family[(n + 4) % 11]}](DOCTOR) for gout.",
            patient=f"p{n}",
            ward="north" if n % 2 else "south",
        )
        for n in range(start, start + count)
    ]


def finished(job):
    """The job, which must have succeeded."""
    job.refresh_from_db()
    assert job.state == "succeeded", job.error
    return job
