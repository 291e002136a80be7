"""Finds which of the words that people typed are identifiers, by looking for them in what the project holds."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any

from django.db.models import Max, Q, QuerySet

from apps.base.models import in_batches
from apps.base.queries import among
from apps.corpora.core.coverage import WORD
from apps.corpora.core.folding import fold
from apps.corpora.core.kinds import Kind
from apps.corpora.core.schemes import DEFAULT_SCHEME, Scheme
from apps.corpora.indexing import Index
from apps.corpora.models import Corpus, Entry, Layer, Note, PatientRow, StaffRow
from apps.corpora.schemes import scheme_of
from apps.corpora.summaries import MAX_FIELDS
from apps.oversight.core.report.typed import (
    Place,
    Screen,
    all_squeezed,
    could_identify,
    pieces_in,
    runs_in,
    squeezed,
    words_of,
)
from apps.projects.models import Project
from apps.releases.core.scan import kind_of_column
from apps.releases.models import AnswerKey, Fix
from apps.taggers.core.engines import Tagger, rule_tagger
from apps.taggers.core.wordlists import cities, first_names, is_ordinary, surnames

NOTES_A_WORD = 300

_TELL_NOBODY = frozenset({Kind.AGE, Kind.SEX, Kind.RELATIVE, Kind.PROFESSION, Kind.STATE, Kind.COUNTRY})
# In these, an everyday word is only part of the wording: "Hospital", "Street", "March".
_NAMED_BY_ANY_WORD = frozenset({Kind.PATIENT_NAME, Kind.CLINICIAN_NAME, Kind.OTHER_NAME, Kind.CITY})
_TWO_NUMBERS = re.compile(r"\d\D+\d")


def screen_for(
    project: Project, originals: Corpus | None, texts: Collection[str], made: Corpus | None = None
) -> Screen:
    """`originals` are the notes to look in, or else all of the project's. `made` is the corpus reported on."""
    search = _Search(project, texts)
    search.in_tables()
    for corpus in [originals] if originals else project.corpora.filter(origin=Corpus.Origin.IMPORTED):
        search.in_fields(corpus)
        ids = search.worth_reading(corpus)
        for batch in in_batches(Note.objects.filter(pk__in=among(ids)).only("text", "folded")):
            search.in_texts(batch, made)
    return search.screen()


class _Search:
    def __init__(self, project: Project, texts: Collection[str]) -> None:
        self._project, self._scheme = project, scheme_of(project)
        self._runs = {run for text in texts for _, run in runs_in(text)}
        written = {text[start:end] for text in texts for start, end in pieces_in(text)}
        words = set(filter(could_identify, map(fold, written)))
        self._everyday = {word for word in words if word.isalpha() and self._is_everyday(word)}
        self._rare = words - self._everyday
        self._with_capital = {fold(word) for word in written if not word.islower()}
        self._found = Screen()
        # Of the rare words, those that the notes hold, and those that they write as any common noun is written.
        self._met: set[str] = set()
        self._common: set[str] = set()

    def _is_everyday(self, word: str) -> bool:
        """A report's own language is English, whatever that of the notes."""
        return any(is_ordinary(word, language) for language in {self._project.language, "en"})

    def _ids(self, ids: Iterable[str | None]) -> None:
        found = self._runs.intersection(all_squeezed(filter(None, ids)))
        self._found.ids |= found - self._everyday
        self._found.names |= found & self._everyday

    def _identifier(self, text: str, kind: Kind) -> None:
        if kind in _TELL_NOBODY or (kind == Kind.DATE and not _TWO_NUMBERS.search(text)):
            return
        words = set(words_of(text))
        self._found.words |= set() if kind == Kind.DATE else words & self._rare
        self._found.names |= words & self._everyday if kind in _NAMED_BY_ANY_WORD else set()
        whole = squeezed(text)
        if kind != Kind.ORGANISATION and not whole.isalpha():
            self._ids([text])
        elif kind != Kind.DATE:  # A town or a street may be everyday words alone: "Ciudad Real".
            self._found.names |= {whole} & self._runs

    def in_tables(self) -> None:
        project = self._project
        self._ids(project.patients.values_list("external_id", flat=True))
        self._ids(project.opt_outs.values_list("patient", flat=True))
        for cohort in project.releases.values_list("cohort", flat=True):
            self._ids(cohort["patients"] or ())
        for rows in in_batches(PatientRow.objects.filter(project=project), size=2000):
            for row in rows:
                self._ids([*row.record_numbers, row.study_id])
                self._identifier(" ".join(row.names), Kind.PATIENT_NAME)
                for column, value in row.attributes.items():
                    self._identifier(str(value), kind_of_column(column) or Kind.SEX)
        for name in StaffRow.objects.filter(project=project).values_list("name", flat=True):
            self._identifier(name, Kind.CLINICIAN_NAME)
        misses = Fix.objects.filter(release__project=project, type=Fix.Type.MISS)
        for text, label in misses.values_list("text", "label"):
            self._identifier(text, self._scheme.kind_of(label))

    def in_fields(self, corpus: Corpus) -> None:
        self._ids(corpus.notes.values_list("external_id", flat=True))
        if not self._rare - self._met:
            return
        listed: Iterable[list[Any]] = [list(corpus.meta_fields.values())]
        if None in corpus.meta_fields.values() or len(corpus.meta_fields) >= MAX_FIELDS:
            rows: QuerySet[Any] = corpus.notes.values_list("pk", "meta", named=True)
            listed = ([list(row.meta.values()) for row in batch] for batch in in_batches(rows, size=5000))
        for values in listed:
            self._met |= self._rare.intersection(words_of(json.dumps(values, ensure_ascii=False)))

    @property
    def _undecided(self) -> set[str]:
        return (self._rare - self._found.words) | (self._everyday & self._with_capital - self._found.names)

    def worth_reading(self, corpus: Corpus) -> list[int]:
        """The notes that may hold a word. If very many may, the first are read, and it is withheld in case of doubt."""
        index = Index(corpus)
        ids = set(index.uncovered().tolist())
        for word in self._undecided if index.segments else ():
            holders = index.covered[index.having(word)]
            ids.update(holders[:NOTES_A_WORD].tolist())
            if len(holders) > NOTES_A_WORD:
                self._met |= {word} & self._rare
                self._found.names |= {word} & self._everyday if self._is_listed_name(word) else set()
        return sorted(ids)

    def _is_listed_name(self, word: str) -> bool:
        language = self._project.language
        return any(word in names for names in (first_names(language), surnames(language), cities()))

    def in_texts(self, notes: list[Note], made: Corpus | None) -> None:
        undecided, texts = self._undecided, {}
        for note in notes:
            if held := undecided.intersection(WORD.findall(note.folded)):
                texts[note.id] = note.text
                self._met |= held & self._rare
                if held & self._rare - self._common:
                    self._common |= held & {fold(w) for w in WORD.findall(note.text) if w.isalpha() and w.islower()}
        for key, spans in _spans_over(list(texts), made):
            for span in spans:
                self._identifier(texts[key][span["start"] : span["end"]], self._scheme.kind_of(span["label"]))

    def screen(self) -> Screen:
        """A rare word that the notes only ever write with a capital or a digit may be a name that everyone missed."""
        self._found.words |= self._met - self._common
        self._found.patterns = partial(_patterns, rule_tagger("en"), DEFAULT_SCHEME)
        return self._found


def _spans_over(notes: list[int], made: Corpus | None) -> Iterator[tuple[int, list[dict[str, Any]]]]:
    """All that people marked, and all that this release or the newest replaced."""
    marked = Entry.objects.filter(note__in=notes).exclude(layer__origin=Layer.Origin.TAGGER)
    yield from marked.values_list("note", "data")
    newest = Note.objects.filter(source__in=notes).values("source").annotate(newest=Max("id")).values("newest")
    own = Note.objects.filter(source__in=notes, corpus=made).values("id")
    yield from AnswerKey.objects.filter(Q(note__in=newest) | Q(note__in=own)).values_list("note__source", "data")


def _patterns(tagger: Tagger, scheme: Scheme, text: str) -> Iterator[Place]:
    """What has the form of an identifier, whether or not any note holds it: a phone number, or a name after "Mrs"."""
    for span in tagger.find(text).spans:
        kind = scheme.kind_of(span.label)
        is_coarse = kind == Kind.DATE and not _TWO_NUMBERS.search(text[span.start : span.end])
        if kind not in (*_TELL_NOBODY, Kind.ORGANISATION) and not is_coarse:
            yield span.start, span.end
