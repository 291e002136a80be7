"""The kinds of row that can be asked for, and how the version of each is hashed."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import models

from apps.attacks.models import Attack
from apps.base.core.errors import ClinSynthError
from apps.comparison.models import Comparison
from apps.corpora.lineage import lineage
from apps.corpora.models import Corpus, PatientRow
from apps.exports.services import Content, content_of
from apps.lab.models import Analysis, Experiment
from apps.projects.models import Project
from apps.readers.models import Study, StudyNote
from apps.releases.services.keys import facts_of
from apps.taggers.models import RuleSet, Tagger


def hash_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def _key_version(project: Project) -> str:
    try:
        facts = facts_of(project)
    except ClinSynthError:  # Its file is lost. The pages on which to restore it must still open.
        facts = None
    return hash_of("key 1", facts and facts.fingerprint)


def patient_table_version(project: Project) -> str:
    fields = ("patient", "names", "record_numbers", "birth_date", "attributes", "study_id", "shift_days")
    rows = PatientRow.objects.filter(project=project).order_by("pk")
    return hash_of("patient table 1", list(rows.values_list(*fields)))


def _study_version(study: Study) -> str:
    """Its notes, and the places of those who read them from outside. Taking up a place changes neither."""
    notes = StudyNote.objects.filter(corpus__study=study).order_by("pk").values_list("pk", "text")
    shown = sorted((str(corpus.id), corpus.fingerprint) for corpus in study.shown_corpora())
    return hash_of("study 1", list(notes), shown, study.external_places())


def _inputs_version(*rows: models.Model) -> str:
    """A result never changes, but its tables quote notes and layers that can."""
    inputs = {(str(one.pk), getattr(one, "fingerprint", "")) for row in rows for one in lineage(row)}
    return hash_of("result 1", sorted(one for one in inputs if one[1]))


@dataclass(frozen=True, slots=True)
class Kind:
    model: Any
    contents: Callable[[Any], Iterable[Content]]
    version: Callable[[Any], str]
    title: Callable[[Any], str] = lambda row: row.name

    def rows(self, project_id: UUID) -> models.QuerySet[Any]:
        rows: models.QuerySet[Any] = self.model.objects.filter(
            **{"id" if self.model is Project else "project": project_id}
        )
        return rows


def _corpus_contents(corpus: Corpus) -> list[Content]:
    content = content_of(corpus)
    return [content, Content.ANSWER_KEY, Content.CROSSWALK] if content == Content.RELEASE else [content]


KINDS = {
    kind.model._meta.label: kind
    for kind in (
        Kind(Corpus, _corpus_contents, lambda corpus: corpus.fingerprint),
        Kind(Tagger, lambda _: [Content.MODEL], lambda tagger: tagger.fingerprint),
        Kind(RuleSet, lambda _: [Content.MODEL], lambda rules: rules.fingerprint),
        Kind(Project, lambda _: [Content.KEY, Content.CROSSWALK], _key_version),
        Kind(Study, lambda _: [Content.STUDY, Content.ANSWER_KEY], _study_version),
        Kind(
            Attack,
            lambda _: [Content.ANSWER_KEY, Content.ORIGINALS, Content.CROSSWALK],
            _inputs_version,
            lambda attack: f"an attack on {attack.release.name}",
        ),
        Kind(Experiment, lambda _: [Content.ORIGINALS], lambda one: _inputs_version(one, *one.analyses.all())),
        Kind(Comparison, lambda _: [Content.ORIGINALS], _inputs_version),
        Kind(Analysis, lambda _: [Content.ORIGINALS], _inputs_version),
    )
}
