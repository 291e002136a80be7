"""The demo's release."""

from apps.corpora.models import Corpus
from apps.demo.waiting import completed
from apps.releases.models import Release
from apps.releases.services import start_release
from apps.taggers.models import Tagger


def play(corpus: Corpus, tagger: Tagger) -> Release:
    """A HIPS release of `corpus`, made by the person who imported it. A second call finds the first one's."""
    made = Release.objects.filter(source=corpus, tagger=tagger).order_by("created_at")
    if not made.exists():
        completed(start_release(actor=corpus.created_by, source=corpus, tagger=tagger))
    return made[0]
