from contextlib import suppress

from django.db import models, transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError
from apps.corpora import consent
from apps.corpora.models import Corpus, Layer
from apps.jobs.models import UNFINISHED, Job
from apps.jobs.services import start_job
from apps.projects.models import Project

CORPUS_RENAMED = Action("corpus.rename", "Renamed a corpus")
CORPUS_DELETED = Action("corpus.delete", "Deleted a corpus")

DELETE = "delete-corpus"
INDEX = "index-notes"


@transaction.atomic
def rename_corpus(*, actor: User, corpus: Corpus, name: str) -> None:
    corpus.name = name
    corpus.save(update_fields=["name"])
    CORPUS_RENAMED.record(actor=actor, project=corpus.project, target=corpus)


@transaction.atomic
def delete_corpus(*, actor: User, corpus: Corpus) -> Job:
    """Hide the corpus at once, by making it a draft of the job that deletes its notes."""
    if corpus.project.jobs.filter(state__in=UNFINISHED).exclude(kind=DELETE).exists():
        raise ClinSynthError("Wait until this project's jobs have ended: one of them may be using the corpus.")
    if users := _dependants(corpus):
        raise ClinSynthError(f"This corpus is still needed by: {', '.join(sorted(users))}.")
    job = start_job(actor=actor, project=corpus.project, kind=DELETE, title=f"Delete {corpus.name}")
    Corpus.objects.filter(id=corpus.id).update(job=job)
    CORPUS_DELETED.record(actor=actor, project=corpus.project, target=corpus, notes=corpus.note_count)
    return job


@transaction.atomic
def start_indexing(*, actor: User, project: Project) -> None:
    """Unless the project's notes are being indexed or erased. The end of that job is the next occasion."""
    consent.moment(project)  # An erasure starts under this lock, and must not miss bits that are still to be written.
    if not project.jobs.filter(kind=INDEX, state__in=UNFINISHED).exists():
        with suppress(ClinSynthError):
            start_job(actor=actor, project=project, kind=INDEX, title="Index the notes for search")


def _dependants(corpus: Corpus) -> set[str]:
    """The kinds of thing, in any app, that would be left without their corpus or one of its layers."""
    found = set()
    for model, rows in ((Corpus, [corpus]), (Layer, corpus.layers.all())):
        for relation in model._meta.get_fields(include_hidden=True):
            if isinstance(relation, models.ManyToOneRel) and relation.on_delete in (models.PROTECT, models.RESTRICT):
                user = relation.related_model
                assert not isinstance(user, str)
                if user._base_manager.filter(**{f"{relation.field.name}__in": rows}).exists():
                    found.add(str(user._meta.verbose_name_plural))
    return found
