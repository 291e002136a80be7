"""Storing a study's corpus as drafts of its job."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from hashlib import sha256

from apps.corpora.core.folding import fold
from apps.corpora.models import Provenance
from apps.jobs.run import Run
from apps.readers.core.candidates import Replaced
from apps.readers.core.keys import Keyed, Keying, leak_counts, tally, with_entities
from apps.readers.core.scripts import run_scripts
from apps.readers.making.choosing import Chosen
from apps.readers.models import Arm, GoldUse, Study, StudyCorpus, StudyNote

_NOTES_AT_ONCE = 200


def store_corpus(
    run: Run, study: Study, name: str, chosen: Chosen, practice: Sequence[Replaced], provenance: Provenance, seed: int
) -> StudyCorpus:
    arms, practice_arms = _arms(chosen.notes, chosen.keying), _arms(practice, chosen.keying)
    notes = arms[Arm.RELEASE]
    tallies = tally(notes, chosen.kinds)
    scripted = {
        script: [{number: [mark.as_dict() for mark in own] for number, own in marks.items()} for marks in stages]
        for script, stages in run_scripts(notes, leak_counts(tallies), run.project.language, seed).items()
    }
    with run.write():
        corpus = StudyCorpus.objects.create(
            job=run.job,
            study=study,
            name=name,
            kinds=chosen.kinds,
            policy=chosen.keying.policy.as_dict(),
            note_count=len(notes),
            patient_count=len({note.patient for note in notes}),
            counts={kind: asdict(one) for kind, one in tallies.items()},
            scripted=scripted,
            provenance=provenance,
            **chosen.facts,
        )
        GoldUse.objects.bulk_create(GoldUse(corpus=corpus, layer=layer) for layer in chosen.gold)
    rows = [*_rows(run, corpus, arms, practice=False), *_rows(run, corpus, practice_arms, practice=True)]
    for first in range(0, len(rows), _NOTES_AT_ONCE):
        with run.write():
            StudyNote.objects.bulk_create(rows[first : first + _NOTES_AT_ONCE])
    return corpus


def _arms(notes: Sequence[Replaced], keying: Keying) -> dict[Arm, list[Keyed]]:
    """In the shared order, which is by a hash of the released text, and so tells nothing that the text does not."""
    ordered = sorted(notes, key=lambda pair: sha256(pair[0].text.encode(errors="replace")).digest())
    released = with_entities([note for note, _ in ordered])
    redacted = [keying.redacted(note, own) for note, (_, own) in zip(released, ordered, strict=True)]
    return {Arm.RELEASE: released, Arm.CONTROL: redacted}


def _rows(run: Run, corpus: StudyCorpus, arms: dict[Arm, list[Keyed]], *, practice: bool) -> Iterator[StudyNote]:
    for arm, notes in arms.items():
        patients: dict[str, int] = {}
        for number, note in enumerate(notes, 1):
            yield StudyNote(
                job=run.job,
                corpus=corpus,
                arm=arm,
                practice=practice,
                number=number,
                patient=patients.setdefault(note.patient, len(patients) + 1),
                text=note.text,
                folded=fold(note.text),
                source_id=int(note.source),
                key=[one.as_dict() for one in note.instances],
            )
