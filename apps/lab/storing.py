"""Analysing a tagger's predictions within a job, and storing the result as its drafts."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from apps.corpora.core import notes as core
from apps.corpora.models import Corpus, Layer, Note
from apps.corpora.reading import notes_seen_by
from apps.jobs.run import Run
from apps.lab.core.analysis import Pairs, analyse
from apps.lab.models import Analysis, Example

_MOST_TYPE_FIELDS = 20
_EXAMPLES_AT_ONCE = 2000


def as_core(row: Note, spans: Iterable[core.Span]) -> core.Note:
    """Under its own and its patient's primary keys, which hold across corpora."""
    return core.Note(str(row.id), row.text, str(row.patient_id), tuple(spans), row.meta)


def store_analysis(run: Run, gold: Layer, pairs: Pairs, **fields: Any) -> Analysis:
    """`pairs` are notes from `as_core` with their predictions."""
    analysed = analyse(pairs, _type_fields(gold.corpus))
    analysed.figures["scores"]["notes_without_patient"] = notes_seen_by(gold).filter(patient_ref=None).count()
    with run.write():
        analysis = Analysis.objects.create(
            job=run.job,
            project=run.project,
            gold=gold,
            figures=analysed.figures,
            by_patient=list(analysed.by_patient.values()),
            cohort=hashlib.sha256(json.dumps([gold.fingerprint, *analysed.by_patient]).encode()).hexdigest(),
            **fields,
        )
    examples = [
        Example(
            job=run.job,
            analysis=analysis,
            group=group,
            note_id=int(one.note),
            start=one.start,
            end=one.end,
            gold=[span.as_dict() for span in one.gold],
            predicted=[span.as_dict() for span in one.predicted],
        )
        for group, some in analysed.examples.items()
        for one in some
    ]
    for first in range(0, len(examples), _EXAMPLES_AT_ONCE):
        with run.write():
            Example.objects.bulk_create(examples[first : first + _EXAMPLES_AT_ONCE])
    return analysis


def _type_fields(corpus: Corpus) -> list[str]:
    """The metadata fields that sort notes into a few types, the likeliest first."""
    few = [name for name, values in corpus.meta_fields.items() if values and 1 < len(values) <= corpus.note_count / 2]
    return sorted(few, key=lambda name: ("type" not in name.lower(), name))[:_MOST_TYPE_FIELDS]
