"""The demo's “real or synthetic?” study, which is open to its judge."""

from django.db import transaction

from apps.accounts.models import User
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Corpus
from apps.readers.judging.drawing import Design, create_study
from apps.readers.models import Purpose, Study
from apps.readers.services.enrolling import JudgesPlace, enrol
from apps.releases.models import Release

PAIRS = 4


@transaction.atomic
def play(release: Release, synthetic: Corpus) -> Study | None:
    """Lists of terms fool nobody, as the study warns, but they need no download. A second call finds the first's."""
    if made := release.project.studies.filter(purpose=Purpose.JUDGING).first():
        return made
    try:
        study = create_study(actor=release.created_by, design=Design(release, [synthetic], PAIRS))
    except ClinSynthError:
        return None  # The generator's noise may leave too few terms to draw from, which must not stop the demo.
    # A demo that an earlier release began has no such account.
    if judge := User.objects.filter(username="judge").first():
        enrol(actor=release.created_by, study=study, user=judge, place=JudgesPlace(internal=True))
    return study
