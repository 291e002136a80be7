"""Which of the incoming notes a project already has."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from apps.base.core.errors import ClinSynthError
from apps.corpora.core import notes as core
from apps.corpora.models import Corpus, Layer, Note
from apps.corpora.storing import digest_of
from apps.formats.choices import NEW, Choices
from apps.projects.models import Project

SAMPLE = 50  # The first notes, by which the preview and the job alike choose the corpus.
CLAIMS = "CREATE TABLE claimed (note INTEGER PRIMARY KEY)"

_MADE_UP_ID = re.compile(r"note-[0-9a-f]{16}(-\d+)?")  # What the readers give a note that has none.


class Stored(NamedTuple):
    id: int
    corpus_id: UUID
    job_id: UUID | None
    external_id: str
    patient_ref: str | None
    digest: str


@dataclass(frozen=True, slots=True)
class Target:
    corpus: Corpus | None  # None for a new one.
    layer: Layer | None = None
    by_text: bool = False


def imported_corpora(project: Project) -> QuerySet[Corpus]:
    return project.corpora.filter(origin=Corpus.Origin.IMPORTED)


def imported_layers(project: Project) -> QuerySet[Layer]:
    return Layer.objects.filter(corpus__in=imported_corpora(project), origin=Layer.Origin.IMPORTED)


def chosen_target(project: Project, choices: Choices) -> tuple[Corpus | None, Layer | None]:
    corpus = layer = None
    if choices.corpus not in (None, NEW):
        corpus = imported_corpora(project).filter(id=str(choices.corpus)).first()
        if corpus is None:
            raise ClinSynthError("The chosen corpus is not one of this project's imported corpora.")
    if choices.layer:
        layer = imported_layers(project).filter(id=choices.layer).first()
        if layer is None or choices.corpus not in (None, str(layer.corpus_id)):
            raise ClinSynthError("The chosen layer is not an imported layer of the chosen corpus.")
        corpus = layer.corpus
    return corpus, layer


def find_target(project: Project, choices: Choices, sample: Sequence[core.Note]) -> Target:
    """The corpus that was chosen; or else the one that already holds most of these notes, if there is one."""
    corpus, layer = chosen_target(project, choices)
    if choices.corpus == NEW:
        return Target(None)
    corpora = {each.id: each for each in ([corpus] if corpus else imported_corpora(project))}
    digests = [digest_of(note.text) for note in sample]
    stored = with_the_same_text(digests, corpora)
    same_note: Counter[UUID] = Counter()
    same_text: Counter[UUID] = Counter()
    for note, digest in zip(sample, digests, strict=True):
        same_note.update({row.corpus_id for row in stored[digest] if _is_same(note, row, by_text=False)})
        same_text.update({row.corpus_id for row in stored[digest] if _is_same(note, row, by_text=True)})
    # An annotation tool numbers the notes afresh. Without spans, other ids are taken to mean other notes.
    annotated = any(note.spans is not None for note in sample)
    ways = {"id": [False], "text": [True], None: [False, True] if annotated else [False]}[choices.match_by]
    for by_text in ways:
        counts = same_text if by_text else same_note
        best = max(corpora.values(), key=lambda each: counts[each.id], default=None)
        if best and 2 * counts[best.id] >= max(min(len(sample), best.note_count), 1):
            return Target(best, layer, by_text)
    return Target(corpus, layer, choices.match_by == "text")


def with_the_same_text(digests: Collection[str], corpora: Collection[UUID]) -> dict[str, list[Stored]]:
    found: dict[str, list[Stored]] = defaultdict(list)
    if corpora:
        # With the corpus in the query too, SQLite would walk the corpus instead of the index of digests.
        for row in map(Stored._make, Note.with_drafts.filter(digest__in=set(digests)).values_list(*Stored._fields)):
            if row.corpus_id in corpora:
                found[row.digest].append(row)
    return found


@dataclass(frozen=True, slots=True)
class Match:
    note: core.Note
    digest: str
    stored: Stored | None = None
    is_conflict: bool = False
    is_repeat: bool = False  # An earlier note of this import was taken for the same stored one.


class Matcher:
    """Pairs incoming notes with a corpus's, each at most once. `claims` is a scratch database made from `CLAIMS`."""

    def __init__(self, target: Target, claims: sqlite3.Connection, job_id: UUID | None = None) -> None:
        self._corpus, self._by_text, self._claims, self._job_id = target.corpus, target.by_text, claims, job_id

    def match(self, notes: Sequence[core.Note]) -> list[Match]:
        digests = [digest_of(note.text) for note in notes]
        if self._corpus is None:
            return [Match(note, digest) for note, digest in zip(notes, digests, strict=True)]
        rows = Note.with_drafts.filter(corpus=self._corpus, external_id__in=[note.id for note in notes])
        by_id = {row.external_id: row for row in map(Stored._make, rows.values_list(*Stored._fields))}
        sure = {
            note.id: Match(note, digest, row, is_repeat=not self._claim(row))
            for note, digest in zip(notes, digests, strict=True)
            if (row := by_id.get(note.id)) and row.digest == digest
        }
        rest = [digest for note, digest in zip(notes, digests, strict=True) if note.id not in sure]
        by_text = with_the_same_text(rest, [self._corpus.id])
        return [
            sure.get(note.id) or self._by_its_text(note, digest, by_text[digest], is_taken=note.id in by_id)
            for note, digest in zip(notes, digests, strict=True)
        ]

    def _by_its_text(self, note: core.Note, digest: str, rows: list[Stored], *, is_taken: bool) -> Match:
        if self._by_text or not is_taken:
            for row in rows:
                is_own_draft = self._job_id is not None and row.job_id == self._job_id
                if not is_own_draft and _is_same(note, row, by_text=self._by_text) and self._claim(row):
                    return Match(note, digest, row)
        return Match(note, digest, is_conflict=is_taken)

    def _claim(self, row: Stored) -> bool:
        return bool(self._claims.execute("INSERT OR IGNORE INTO claimed VALUES (?)", (row.id,)).rowcount)


def _is_same(note: core.Note, row: Stored, *, by_text: bool) -> bool:
    """Whether two notes of one text are one note. Two patients may well have the same words."""
    if note.id == row.external_id:
        return True
    if note.patient and row.patient_ref and note.patient != row.patient_ref:
        return False
    return by_text or bool(_MADE_UP_ID.fullmatch(note.id) or _MADE_UP_ID.fullmatch(row.external_id))


class Conflicts:
    """The ids of the notes that disagree with what is stored."""

    _NAMED = 10

    def __init__(self) -> None:
        self.count = 0
        self._ids: list[str] = []

    def add(self, note_id: str) -> None:
        self.count += 1
        if len(self._ids) < self._NAMED:
            self._ids.append(f"“{note_id[:60]}”")

    def __str__(self) -> str:
        return ", ".join(self._ids) + (
            f" and {self.count - len(self._ids):,} more" if self.count > len(self._ids) else ""
        )
