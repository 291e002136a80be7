"""Whether someone has seen a study's originals, and so knows some of its answers."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.annotation.models import Adjudication, Assignment
from apps.audit.models import Entry
from apps.corpora.access import NOTE_READ
from apps.corpora.models import Note
from apps.projects.models import Role
from apps.projects.services import ROLE_GRANTED
from apps.readers.models import Pair, Phase, Reader, Reading, Study, StudyCorpus, StudyNote

WAYS = {
    "manager": "as a manager",
    "officer": "as a privacy officer",
    "annotator": "as an annotator",
    "adjudicator": "as an adjudicator",
    "opened": "by opening them",
    "study": "as a reader in another study",
}

_HAVING_READ = (Phase.STAGE_1, Phase.STAGE_2, Phase.CLOSING, Phase.DONE)


def in_words(ways: Iterable[str]) -> str:
    return " and ".join(WAYS[way] for way in ways)


def ways_seen(user: User, study: Study, corpora: Sequence[StudyCorpus], *, past: bool = True) -> list[str]:
    """Any note of one of the patients counts, since it gives the same names away.

    `past` also looks through the audit trail, for roles that have ended and notes that were opened. It may be long.
    """

    def touch(rows: QuerySet[Any], note: str, field: str = "pk") -> bool:
        # Most readers have no such rows at all, which is far quicker to find out.
        return (
            rows.exists()
            and rows.filter(**{f"{note}__in": _about_the_same_people(study, corpora).values(field)}).exists()
        )

    trail = Entry.objects.filter(project=study.project_id) if past else Entry.objects.none()
    roles = set(study.project.memberships.filter(user=user).order_by().values_list("role", flat=True))
    roles |= set(trail.filter(action=ROLE_GRANTED.name, target=user.id).values_list("details__role", flat=True))
    found = {
        "manager": Role.MANAGER in roles,
        "officer": Role.OFFICER in roles,
        "annotator": touch(
            Assignment.objects.filter(annotator=user).exclude(withdrawn=True, opened_at=None), "item__note"
        ),
        "adjudicator": touch(Adjudication.objects.filter(settled_by=user), "item__note"),
    }
    found["opened"] = not any(found.values()) and touch(
        trail.filter(actor=user.id, action=NOTE_READ.name), "target", "uid"
    )
    # Of two releases of one note, what stays the same is real.
    elsewhere = Reading.objects.filter(reader__user=user, reader__phase__in=_HAVING_READ).exclude(reader__study=study)
    read = list(elsewhere.values_list("corpus", flat=True))
    judging = Reader.objects.filter(user=user, phase__in=_HAVING_READ).exclude(study=study)
    judged = Pair.objects.filter(lineup__study__in=judging.values("study"))
    found["study"] = (
        touch(StudyNote.objects.filter(corpus__in=read, practice=False), "source")
        or touch(judged, "real")
        or (study.is_judging and touch(judged, "synthetic"))
    )
    return [way for way, holds in found.items() if holds]


def _about_the_same_people(study: Study, corpora: Sequence[StudyCorpus]) -> QuerySet[Note]:
    if study.is_judging:  # Someone who has met one of its synthetic notes knows that answer too.
        pairs = study.lineup.pairs
        return Note.objects.filter(Q(patient__in=pairs.values("real__patient")) | Q(id__in=pairs.values("synthetic")))
    read = StudyNote.objects.filter(corpus__in=corpora, practice=False)
    copies = Q(digest__in=read.exclude(key=[]).values("source__digest"), corpus__project=study.project_id)
    return Note.objects.filter(Q(patient__in=read.values("source__patient")) | copies)
