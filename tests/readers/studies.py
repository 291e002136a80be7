"""Studies whose leaks are known, and readers who go through them. The notes are model-written."""

from dataclasses import replace
from itertools import count

from apps.corpora.core.notes import Span
from apps.corpora.models import Entry, Layer
from apps.corpora.storing import new_entry
from apps.corpora.summaries import summarise_layer
from apps.readers.making.plans import ReleasePlan
from apps.readers.models import Phase, Study
from apps.readers.services import reading
from apps.readers.services.enrolling import Place, enrol
from apps.readers.services.studies import start_study
from apps.releases.models import Release
from apps.releases.services import start_release
from tests.factories import api_for, finished, note, ward_notes
from tests.oversight.approving import approved

KINDS = ["patient_name", "clinician_name", "date"]

# What the release misses: three mentions of patients, of whom one is named twice, and one clinician. No date leaks.
LEAKS = {"Zebedee": "patient_name", "Quarrie": "patient_name", "Thistlewood": "clinician_name"}
NOTES = [
    note("a1", "Patient: [Orla Zebedee](PATIENT). Ms [Zebedee](PATIENT) came on [03/14/2021](DATE).", "a"),
    note("a2", "[Zebedee](PATIENT) is well, says Dr. [Holt](DOCTOR) on [03/19/2021](DATE).", "a"),
    note("b1", "Patient: [Ines Quarrie](PATIENT). Mrs [Quarrie](PATIENT) saw Dr. [Thistlewood](DOCTOR).", "b"),
    *ward_notes(3),
]
_keys = count()


def add_layer(team, corpus, spans_of, origin=Layer.Origin.TAGGER):
    """`spans_of(note)` gives a stored note's spans, or None to leave it out."""
    layer = corpus.layers.create(name=origin, origin=origin, created_by=team.manager)
    found = [(row, spans_of(row)) for row in corpus.notes.all()]
    Entry.objects.bulk_create(new_entry(None, layer, row, spans) for row, spans in found if spans is not None)
    summarise_layer(layer, None)
    layer.save()
    return layer


def leaky_release(team, notes=NOTES, name="Ward"):
    """Of `notes`, missing each span that reads as one of `LEAKS`. Two more patients have gold, to practise on."""
    spare = [replace(one, patient=name + one.patient, text=one.text + name) for one in ward_notes(2, 50)]
    corpus, gold = team.corpus([*notes, *spare], name), {one.id: one.spans for one in notes}

    def tagged(row):
        if row.external_id in gold:
            return [span for span in gold[row.external_id] if row.text[span.start : span.end] not in LEAKS]
        return None

    job = start_release(actor=team.manager, source=corpus, layer=add_layer(team, corpus, tagged))
    return Release.objects.get(job=finished(job))


def study_of(team, release, kinds=KINDS, **options):
    job = start_study(actor=team.manager, plan=ReleasePlan(release, seed=1), kinds=kinds, **options)
    return Study.objects.get(id=finished(job).result["study"])


def leaky_study(team):
    return study_of(team, leaky_release(team))


def span_of(text, words, label):
    return Span(text.index(words), text.index(words) + len(words), label)


class Person:
    """A reader, working through the API."""

    def __init__(self, team, study, user=None, **place):
        self.team, self.study = team, study
        self.user = user or team.add(f"reader{next(_keys)}")
        corpora = {} if "internal" in place else {"external": study.corpora.all()}
        self.reader = enrol(actor=team.manager, study=study, user=self.user, place=Place(**corpora | place))
        self.api, self.stage = api_for(self.user), 0
        if team.project.is_governed():  # Then an external place needs it.
            approved(team, study, content="study", recipient=self.user.name)

    def url(self, name, *arguments, stage=None, position=1):
        return self.team.url(name, self.study.id, self.stage if stage is None else stage, position, *arguments)

    def end(self, phase, **more):
        return self.api.post(self.team.url("api:reading", self.study.id), {"phase": phase, **more})

    def begin(self):
        """Up to the start of stage 1."""
        for phase in (Phase.AGREEMENT, Phase.LESSON):
            reading.complete(reader=self.reader, phase=phase)
        for line in self.api.get(self.url("api:reading-notes")).json():
            assert self.change(line["number"], action="read").status_code == 200
        self.reader, self.stage = reading.complete(reader=self.reader, phase=Phase.PRACTICE), 1
        return self

    def note(self, number, **where):
        return self.api.get(self.url("api:reading-note", number, **where)).json()

    def change(self, number, position=1, **change):
        revision = self.note(number, position=position).get("revision", 0)
        body = {"key": f"k{next(_keys)}", "revision": revision, **change}
        return self.api.post(self.url("api:reading-changes", number, position=position), body)

    def instances(self, kind, leaked, position=1):
        """With the help of the key: each as its note's number, and a mark."""
        corpus = self.reader.readings.get(position=position).corpus
        return [
            (row.number, {"start": one.start, "end": one.end, "label": kind})
            for row in corpus.notes.filter(arm=self.reader.arm, practice=False)
            for one in row.instances
            if (one.kind, one.leaked) == (kind, leaked)
        ]

    def mark(self, kind, *, right=0, wrong=0, position=1, **details):
        chosen = self.instances(kind, True, position)[:right] + self.instances(kind, False, position)[:wrong]
        assert len(chosen) == right + wrong
        for number, mark in chosen:
            assert self.change(number, position, add=[mark | details]).status_code == 200
        return self

    def hand_in(self):
        answer = self.end(f"stage-{self.stage}")
        assert answer.status_code == 200, answer.json()
        self.stage += 1
        self.reader.refresh_from_db()
        return self

    def finish(self):
        """Hand in stage 1 as it is, and a perfect stage 2."""
        self.hand_in()
        for own in self.reader.readings.all():
            for line in self.api.get(self.url("api:reading-notes", position=own.position)).json():
                if line["marks"]:
                    self.change(line["number"], own.position, remove=line["marks"])
            for kind, tally in own.corpus.tallies.items():
                self.mark(kind, right=tally.leaks, position=own.position)
        return self.hand_in()


def results(team, study, stage=1):
    answer = api_for(team.manager).get(team.url("api:study-results", study.id, stage))
    assert answer.status_code == 200
    return answer.json()


def row(rows, **wanted):
    (found,) = [one for one in rows if wanted.items() <= one.items()]
    return found
