"""Generators for tests, made by the real services from model-written notes."""

from apps.budget.services import set_limit
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus
from apps.synthesis.proposals import Proposal
from apps.synthesis.services import start_generator, start_writing
from tests.factories import finished

TERMS = {"heart": "angina stent troponin", "lung": "wheeze inhaler bronchitis"}
LABELLED = {"label_field": "ward", "label_values": list(TERMS)}
QUICK = {"vocabulary": "private"}  # The public list takes a second to noise.


def clinic_notes(patients=60, start=0):
    """Two notes for each patient, whose words tell their ward."""
    wards = list(TERMS)
    return [
        Note(f"n{n}-{visit}", f"Seen for {TERMS[wards[n % 2]]}.", f"p{n}", meta={"ward": wards[n % 2]})
        for n in range(start, start + patients)
        for visit in (1, 2)
    ]


def limit(team, epsilon, **more):
    return set_limit(actor=team.officer, project=team.project, epsilon=epsilon, **more)


def launch(source, epsilon=8, engine="terms", **more):
    more.setdefault("settings", QUICK if engine == "terms" else {})
    return start_generator(actor=source.created_by, proposal=Proposal(source, engine, epsilon, **more))


def trained(source, epsilon=8, **more):
    generator = launch(source, epsilon, **more)
    finished(generator.job)
    return generator


def written(generator, count=10, **more):
    job = start_writing(actor=generator.created_by, generator=generator, count=count, **more)
    return Corpus.objects.get(id=finished(job).result["corpus"])
