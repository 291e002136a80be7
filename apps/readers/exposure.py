"""Whether someone has seen a study's originals, and so knows some of its answers."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.annotation.models import Adjudication, Assignment
from apps.audit.models import Entry
from apps.corpora.access import NOTE_READ
from apps.corpora.models import Note
from apps.projects.models import Role
from apps.projects.services import ROLE_GRANTED
from apps.readers.models import Phase, Reading, Study, StudyCorpus, StudyNote

WAYS = {
    "manager": "as a manager",
    "officer": "as a privacy officer",
    "annotator": "as an annotator",
    "adjudicator": "as an adjudicator",
    "opened": "by opening them",
    "study": "as a reader in another study",
}


def in_words(ways: Iterable[str]) -> str:
    return " and ".join(WAYS[way] for way in ways)


def ways_seen(user: User, study: Study, corpora: Iterable[StudyCorpus]) -> list[str]:
    """Any note of one of the patients counts, since it gives the same names away. So does a role that has ended."""
    notes = _about_the_same_people(study, corpora)
    trail = Entry.objects.filter(project=study.project_id)
    roles = set(study.project.memberships.filter(user=user).values_list("role", flat=True))
    roles |= set(trail.filter(action=ROLE_GRANTED.name, target=user.id).values_list("details__role", flat=True))
    given = Assignment.objects.filter(annotator=user, item__note__in=notes).exclude(withdrawn=True, opened_at=None)
    elsewhere = Reading.objects.filter(reader__user=user).exclude(reader__study=study)
    elsewhere = elsewhere.exclude(reader__phase__in=[Phase.AGREEMENT, Phase.LESSON, Phase.PRACTICE])
    found = {
        "manager": Role.MANAGER in roles,
        "officer": Role.OFFICER in roles,
        "annotator": given.exists(),
        "adjudicator": Adjudication.objects.filter(settled_by=user, item__note__in=notes).exists(),
    }
    opened = trail.filter(actor=user.id, action=NOTE_READ.name, target__in=notes.values("uid"))
    found["opened"] = not any(found.values()) and opened.exists()
    # Of two releases of one note, what stays the same is real.
    others = StudyNote.objects.filter(corpus__in=elsewhere.values("corpus"), practice=False, source__in=notes)
    found["study"] = others.exists()
    return [way for way, holds in found.items() if holds]


def _about_the_same_people(study: Study, corpora: Iterable[StudyCorpus]) -> QuerySet[Note]:
    read = StudyNote.objects.filter(corpus__in=list(corpora), practice=False)
    copies = Q(digest__in=read.exclude(key=[]).values("source__digest"), corpus__project=study.project_id)
    return Note.objects.filter(Q(patient__in=read.values("source__patient")) | copies)
