"""The demo's reader study, which is open to its reader account."""

from apps.accounts.models import User
from apps.corpora.models import Layer
from apps.demo.waiting import completed
from apps.readers.making.plans import CandidatePlan
from apps.readers.models import Study
from apps.readers.services.enrolling import Place, enrol
from apps.readers.services.studies import start_study
from apps.taggers.confined import checked

NAME = "Can a reader find the leaks?"
# Its gold leaves ages under 90 unlabelled, so there are none to attack.
KINDS = ("patient_name", "clinician_name", "date", "organisation")


def play(gold: Layer) -> Study:
    """Few notes, so that a visitor can read them all, and a weak tagger, so that they have something to find."""
    manager, reader, made = gold.created_by, User.objects.get(username="reader"), gold.corpus.project.studies
    if not made.filter(name=NAME).exists():
        plan = CandidatePlan(
            [gold], "crf", checked("crf", {}), candidates=3, notes=12, training=8, use_known=False, seed=0
        )
        completed(start_study(actor=manager, plan=plan, kinds=KINDS, name=NAME, corpus_name="Demo hospital"))
    study = made.filter(name=NAME).earliest("created_at")
    if not study.readers.exists():
        enrol(actor=manager, study=study, user=reader, place=Place(internal=list(study.corpora.all())))
    return study
