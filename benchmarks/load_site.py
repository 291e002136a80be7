"""What the people of the load benchmark need, added to a site by the real services, and the things that they seek."""

import random
import re
import string
from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from django.db import connection
from django.db.models import Max, Min
from django.test import override_settings
from django.urls import reverse
from faker import Faker

from apps.accounts.models import User
from apps.accounts.services import create_user
from apps.annotation.core.marks import Mark
from apps.annotation.models import Assignment, Batch, Item
from apps.annotation.services.batches import start_batch
from apps.annotation.services.editing import FINISH, FINISH_EMPTY, Edit, save_assignment
from apps.annotation.services.gold import freeze
from apps.annotation.services.plans import Plan
from apps.annotation.services.queue import next_assignment
from apps.corpora.models import Layer, Note
from apps.demo import oversight_steps
from apps.demo.waiting import completed
from apps.oversight.core.audit_design import Goal
from apps.oversight.models import SampledNote
from apps.oversight.samples.drawing import draw_sample
from apps.oversight.samples.planning import Wish
from apps.projects.access import MEMBERS, Access, access_to
from apps.projects.models import Project, Role
from apps.projects.services import add_member
from apps.releases.models import Release

SHARES = {Role.MANAGER: 0.2, Role.OFFICER: 0.06, Role.ADJUDICATOR: 0.06}  # The rest annotate.
BATCH_NOTES, NOTES_DONE, AUDITORS, NOTES_SAMPLED = 2000, 25, 4, 2000


@dataclass(frozen=True)
class Site:
    release: Release
    layer: Layer
    batch: Batch
    people: dict[Role, list[User]]
    notes: list[Note]  # A sample of the originals.
    released: list[UUID]  # The same notes in the release.
    queries: dict[str, list[str]]

    def url(self, name: str, *arguments: object) -> str:
        return reverse(name, args=[self.release.project_id, *arguments])


def prepared_site(people: int, seed: int) -> Site:
    """A second call adds only what is missing."""
    manager = User.objects.get(username="manager")
    release = Release.objects.filter(created_by=manager).latest("created_at")
    project, corpus = release.project, release.source
    counts = {role: max(1, round(share * people)) for role, share in SHARES.items()}
    counts[Role.ANNOTATOR] = people - sum(counts.values())
    team = {role: [_member(project, role, number) for number in range(count)] for role, count in counts.items()}
    auditors = team[Role.ANNOTATOR][:AUDITORS]
    if not project.audit_samples.exists():
        draw_sample(actor=manager, release=release, wish=Wish(Goal()), annotators=auditors)
    batches = corpus.batches.filter(purpose=Batch.Purpose.TRAINING)
    if not batches.exists():
        plan = Plan(corpus, min(BATCH_NOTES, corpus.note_count // 4), double_share=0.5, suggestions=True, seed=0)
        with override_settings(JOBS_INLINE=True):
            completed(start_batch(actor=manager, plan=plan))
    if not corpus.gold_versions.exists():
        for user in team[Role.ANNOTATOR][-2:]:
            _accept_suggestions(access_to(user, project.id, MEMBERS), batches.earliest("created_at"))
        freeze(actor=manager, corpus=corpus, purpose=Batch.Purpose.TRAINING)
    oversight_steps.play(release)
    with connection.cursor() as cursor:  # As autovacuum does within a minute or two.
        for model in (Item, Assignment, SampledNote):
            cursor.execute(f"ANALYZE {model._meta.db_table}")

    draw = random.Random(seed)
    bounds = Note.with_drafts.filter(corpus=corpus).aggregate(low=Min("pk"), high=Max("pk"))
    ids = range(bounds["low"], bounds["high"] + 1)
    notes = list(corpus.notes.filter(pk__in=draw.sample(ids, min(len(ids), NOTES_SAMPLED))).order_by("pk"))
    released = list(release.corpus.notes.filter(source__in=notes).order_by("source").values_list("uid", flat=True))
    layer = corpus.layers.filter(origin=Layer.Origin.TAGGER).latest("created_at")
    return Site(release, layer, batches.earliest("created_at"), team, notes, released, _queries(notes, seed))


def _accept_suggestions(access: Access, batch: Batch) -> None:
    for _ in range(NOTES_DONE):
        if work := next_assignment(access, batch):
            marks = list(map(Mark.of, work.item.predicted_spans))
            edit = Edit("script", work.revision, add=marks, remove=work.marks, action=FINISH if marks else FINISH_EMPTY)
            save_assignment(actor=access.user, assignment=work, edit=edit)


def _member(project: Project, role: Role, number: int) -> User:
    username = f"load-{role.value}-{number}"
    user = User.objects.filter(username=username).first()
    if user is None:
        user = create_user(username=username, name=f"Scripted {role.label.lower()} {number}", password=None)
        add_member(actor=None, project=project, user=user, role=role)
    return user


def _queries(notes: list[Note], seed: int) -> dict[str, list[str]]:
    """By kind. How common a word is comes from the sample."""
    draw, texts, names = random.Random(seed), [note.folded for note in notes], Faker(["de_DE", "es_ES", "pl_PL"])
    names.seed_instance(seed)
    holders = Counter(word for text in texts for word in sorted(set(re.findall("[a-z]{3,}", text))))
    shares = {word: count / len(texts) for word, count in holders.items()}
    phrases = [text.split()[start : start + draw.randint(2, 4)] for text in texts for start in [draw.randrange(40)]]
    everything = " ".join(texts)
    return {
        "a word in 10% of notes or more": [word for word, share in shares.items() if share >= 0.1],
        "a word in 0.5% to 10%": [word for word, share in shares.items() if 0.005 <= share < 0.1],
        "a rarer word": [word for word, share in shares.items() if share < 0.005],
        "a surname that the sample lacks": [
            name for name in (names.last_name() for _ in range(300)) if name.lower() not in everything
        ],
        "a phrase of two to four words": [" ".join(words) for words in phrases if len(words) > 1],
        "a number from a note": re.findall(r"\d{5,}", everything),
        "any two letters": [first + second for first in string.ascii_lowercase for second in string.ascii_lowercase],
    }
