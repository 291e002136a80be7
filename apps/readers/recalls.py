"""How much each reader found in the stages that they handed in: what was found before dropping out was still found."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from apps.readers.core import marks
from apps.readers.core.keys import Instance
from apps.readers.core.scoring import Key, Score
from apps.readers.core.summaries import worst_case
from apps.readers.models import STAGES, Arm, Reader, Reading, Sheet, StudyCorpus, StudyNote


def scores_of(readings: Iterable[Reading]) -> dict[Reading, list[dict[str, Score]]]:
    """By kind, for each stage. Those who read the control, or have handed nothing in, are left out."""
    counted = [one for one in readings if one.reader.arm == Arm.RELEASE and one.reader.has_handed_in(1)]
    marked: defaultdict[tuple[int, int], dict[int, list[marks.Mark]]] = defaultdict(dict)
    sheets = Sheet.objects.filter(reading__in=counted, stage__in=STAGES)
    for reading, stage, number, data in sheets.values_list("reading", "stage", "note__number", "data"):
        marked[reading, stage][number] = marks.load(data)
    keys = _keys({one.corpus_id for one in counted})

    def score(reading: Reading, stage: int) -> dict[str, Score]:
        key = keys[reading.corpus_id]
        return key.score(key.place(marked[reading.id, stage]).on)

    return {one: [score(one, stage) for stage in STAGES if one.reader.has_handed_in(stage)] for one in counted}


def _keys(corpora: set[UUID]) -> dict[UUID, Key]:
    instances: defaultdict[UUID, dict[int, Sequence[Instance]]] = defaultdict(dict)
    notes = StudyNote.objects.filter(corpus__in=corpora, arm=Arm.RELEASE, practice=False)
    for note in notes.only("corpus", "number", "key"):
        instances[note.corpus_id][note.number] = note.instances
    kinds = StudyCorpus.objects.filter(id__in=corpora).values_list("id", "kinds")
    return {corpus: Key(instances[corpus], own) for corpus, own in kinds}


def store_best_recalls(reader: Reader) -> None:
    """So that the few studies in which much was found can be picked out without scoring them all."""
    for reading, stages in scores_of(reader.readings.all()).items():
        worst = worst_case((None, score) for by_kind in stages for score in by_kind.values())
        reading.best_recall = (worst and worst[1].recall) or 0.0
        reading.save(update_fields=["best_recall"])
