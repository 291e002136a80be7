"""The kinds of row that can be asked for, and how the version of each is hashed."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db import models

from apps.attacks.models import Attack
from apps.base.core.errors import ClinSynthError
from apps.comparison.models import Comparison
from apps.corpora.lineage import lineages
from apps.corpora.models import Corpus, PatientRow
from apps.exports.services import Content, content_of
from apps.lab.models import Analysis, Experiment
from apps.projects.models import Project
from apps.readers.extents import external_places, shown_corpora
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


def _patient_table_version(project: Project) -> str:
    fields = ("patient", "names", "record_numbers", "birth_date", "attributes", "study_id", "shift_days")
    rows = PatientRow.objects.filter(project=project).order_by("pk")
    return hash_of("patient table 1", list(rows.values_list(*fields)))


def _fingerprints(rows: Sequence[Any]) -> list[str]:
    return [row.fingerprint for row in rows]


def _study_versions(studies: Sequence[Study]) -> list[str]:
    """Its notes, and the places of those who read them from outside. Taking up a place changes neither."""
    notes: defaultdict[UUID, list[tuple[int, str]]] = defaultdict(list)
    rows = StudyNote.objects.filter(corpus__study__in=studies).order_by("pk")
    for study, number, text in rows.values_list("corpus__study", "pk", "text"):
        notes[study].append((number, text))
    shown, places = shown_corpora(studies), external_places(studies)
    return [
        hash_of("study 1", notes[one.id], sorted((str(own.id), own.fingerprint) for own in shown[one]), places[one])
        for one in studies
    ]


def _result_versions(results: Sequence[models.Model]) -> list[str]:
    """A result never changes, but its tables quote notes and layers that can. An experiment's are in its analyses."""
    analyses = list(Analysis.objects.filter(experiment__in=[one for one in results if isinstance(one, Experiment)]))
    behind = lineages([*results, *analyses])

    def version(result: models.Model) -> str:
        parts = [result, *(one for one in analyses if one.experiment_id == result.pk)]
        inputs = {(str(one.pk), getattr(one, "fingerprint", "")) for part in parts for one in behind[part]}
        return hash_of("result 1", sorted(one for one in inputs if one[1]))

    return [version(one) for one in results]


@dataclass(frozen=True, slots=True)
class Kind:
    model: Any
    contents: Callable[[Any], Iterable[Content]]
    versions: Callable[[Sequence[Any]], list[str]]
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
        Kind(Corpus, _corpus_contents, _fingerprints),
        Kind(Tagger, lambda _: [Content.MODEL], _fingerprints),
        Kind(RuleSet, lambda _: [Content.MODEL], _fingerprints),
        Kind(Project, lambda _: [Content.KEY, Content.CROSSWALK], lambda rows: [_key_version(one) for one in rows]),
        Kind(Study, lambda _: [Content.STUDY, Content.ANSWER_KEY], _study_versions),
        Kind(
            Attack,
            lambda _: [Content.ANSWER_KEY, Content.ORIGINALS, Content.CROSSWALK],
            _result_versions,
            lambda attack: f"an attack on {attack.release.name}",
        ),
        Kind(Experiment, lambda _: [Content.ORIGINALS], _result_versions),
        Kind(Comparison, lambda _: [Content.ORIGINALS], _result_versions),
        Kind(Analysis, lambda _: [Content.ORIGINALS], _result_versions),
    )
}


class Versions:
    """Of some rows of one kind. When one is wanted all are worked out, with as many queries as one would take."""

    def __init__(self, rows: Iterable[models.Model]) -> None:
        self._rows: list[Any] = list(rows)

    @cached_property
    def by_id(self) -> dict[UUID, str]:
        versions = KINDS[self._rows[0]._meta.label].versions(self._rows)
        return {row.id: version for row, version in zip(self._rows, versions, strict=True)}

    @cached_property
    def of_patient_tables(self) -> dict[UUID, str]:
        return {project.id: _patient_table_version(project) for project in self._rows}
