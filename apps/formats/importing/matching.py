"""Which of the incoming notes a project already has."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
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
SCRATCH = """
CREATE TABLE claimed (id INTEGER PRIMARY KEY);
CREATE TABLE fetched (digest PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE unclaimed (id INTEGER PRIMARY KEY, external_id, patient, digest, made_up);
CREATE INDEX by_text ON unclaimed (digest, made_up);
CREATE INDEX by_patient ON unclaimed (digest, patient, made_up);
"""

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
    remark: str = ""  # Why a new corpus may not be what the person expects.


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
    stored = with_the_same_text(digests)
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
    if corpus:
        return Target(corpus, layer, choices.match_by == "text")
    return Target(None, remark=_about_namesakes(sample, corpora.values()))


def _about_namesakes(sample: Sequence[core.Note], corpora: Iterable[Corpus]) -> str:
    """Many files number their notes from 1, so the same ids on other texts are no conflict between two corpora."""
    corpora = list(corpora)
    namesakes = Note.objects.filter(corpus__in=corpora, external_id__in=[note.id for note in sample])
    counts = Counter(namesakes.values_list("corpus", flat=True))
    for corpus in corpora:
        if 2 * counts[corpus.id] > len(sample):
            return f"{corpus.name} uses these notes' ids for other texts, so they make a corpus of their own."
    return ""


def with_the_same_text(digests: Collection[str]) -> dict[str, list[Stored]]:
    """In every project, drafts included: given a corpus too, SQLite would walk that instead of the index of digests."""
    found: dict[str, list[Stored]] = defaultdict(list)
    rows = Note.with_drafts.filter(digest__in=set(digests), erased_at=None)
    for row in map(Stored._make, rows.values_list(*Stored._fields)):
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
    """Pairs incoming notes with a corpus's, each at most once. `database` is a scratch one made from `SCRATCH`.

    One stock phrase may be the whole text of many thousands of notes, so each text's stored notes are fetched once,
    and are found again by an index.
    """

    def __init__(self, target: Target, database: sqlite3.Connection) -> None:
        self._corpus, self._by_text, self._database = target.corpus, target.by_text, database

    def match(self, notes: Sequence[core.Note]) -> list[Match]:
        digests = [digest_of(note.text) for note in notes]
        if self._corpus is None:
            return [Match(note, digest) for note, digest in zip(notes, digests, strict=True)]
        rows = Note.with_drafts.filter(corpus=self._corpus, external_id__in=[note.id for note in notes])
        by_id = {row.external_id: row for row in map(Stored._make, rows.values_list(*Stored._fields))}
        sure = {
            note.id: Match(note, digest, row, is_repeat=not self._claim(row.id))
            for note, digest in zip(notes, digests, strict=True)
            if (row := by_id.get(note.id)) and row.digest == digest
        }
        self._fetch([digest for note, digest in zip(notes, digests, strict=True) if note.id not in sure], self._corpus)
        return [
            sure.get(note.id) or self._by_its_text(note, digest, self._corpus, is_taken=note.id in by_id)
            for note, digest in zip(notes, digests, strict=True)
        ]

    def _fetch(self, digests: Sequence[str], corpus: Corpus) -> None:
        """This comes before any note of that text is drafted, so an import never matches a note of its own."""
        run = self._database.execute
        new = [digest for digest in digests if run("INSERT OR IGNORE INTO fetched VALUES (?)", (digest,)).rowcount]
        for row in chain.from_iterable(with_the_same_text(new).values()):
            if row.corpus_id == corpus.id and not run("SELECT 1 FROM claimed WHERE id = ?", (row.id,)).fetchone():
                values = (row.id, row.external_id, row.patient_ref, row.digest, _is_made_up(row.external_id))
                run("INSERT INTO unclaimed VALUES (?, ?, ?, ?, ?)", values)

    def _by_its_text(self, note: core.Note, digest: str, corpus: Corpus, *, is_taken: bool) -> Match:
        """The search for what `_is_same` accepts."""
        if is_taken and not self._by_text:
            return Match(note, digest, is_conflict=True)
        kinds = "0, 1" if self._by_text or _is_made_up(note.id) else "1"
        query = f"SELECT id, external_id, patient FROM unclaimed WHERE digest = ? AND made_up IN ({kinds})"
        searches: list[tuple[str, list[str | None]]] = (
            [(" AND patient IS ?", [note.patient]), (" AND patient IS ?", [None])] if note.patient else [("", [])]
        )
        for condition, values in searches:
            found = self._database.execute(f"{query}{condition} ORDER BY made_up, id LIMIT 1", [digest, *values])
            if row := found.fetchone():
                self._claim(row[0])
                return Match(note, digest, Stored(row[0], corpus.id, None, row[1], row[2], digest))
        return Match(note, digest, is_conflict=is_taken)

    def _claim(self, note_id: int) -> bool:
        self._database.execute("DELETE FROM unclaimed WHERE id = ?", (note_id,))
        return bool(self._database.execute("INSERT OR IGNORE INTO claimed VALUES (?)", (note_id,)).rowcount)


def _is_made_up(note_id: str) -> bool:
    return bool(_MADE_UP_ID.fullmatch(note_id))


def _is_same(note: core.Note, row: Stored, *, by_text: bool) -> bool:
    """Whether two notes of one text are one note. Two patients may well have the same words."""
    if note.id == row.external_id:
        return True
    if note.patient and row.patient_ref and note.patient != row.patient_ref:
        return False
    return by_text or _is_made_up(note.id) or _is_made_up(row.external_id)
