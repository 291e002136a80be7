"""“Real or synthetic?” studies whose answers are known, and judges who go through them. The notes are model-written."""

from itertools import count

from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus
from apps.readers.judging.desk import Docket
from apps.readers.judging.drawing import Design, create_study
from apps.readers.models import Phase
from apps.readers.services import judging
from apps.readers.services.enrolling import JudgesPlace, enrol
from apps.releases.models import Release
from apps.releases.services import start_release
from tests.factories import finished, note

WARDS = ("heart", "lung")
REAL, MADE = "genuine", "invented"  # One of these words is all that tells a note's side.
_FILLER = "She reports a mild cough, and is otherwise well. The plan is to rest, drink water and return next week."
_people = count()


def text_of(side, number):
    return f"Visit {number} is {side} for {WARDS[number % 2]} care. {' '.join([_FILLER] * (1 + number % 3))}"


def release_of(team, patients=8, name="Ward"):
    """Two notes a patient, laid out as a record system would. The release does not carry their ward."""
    notes = [
        note(
            f"{name}{n}",
            f"  [Orla Vennick](PATIENT):\r\n{text_of(REAL, n)}",
            f"{name}{n % patients}",
            ward=WARDS[n % 2],
        )
        for n in range(2 * patients)
    ]
    corpus = team.corpus(notes, name)
    return Release.objects.get(
        job=finished(start_release(actor=team.manager, source=corpus, layer=corpus.layers.get()))
    )


def synthetic_of(team, name="Made", protection="private", start=100, notes=8):
    made = [Note(f"synthetic-{n}", text_of(MADE, n), meta={"ward": WARDS[n % 2]}) for n in range(start, start + notes)]
    corpus = team.corpus(made, name)
    corpus.origin, corpus.protection = Corpus.Origin.SYNTHETIC, protection
    corpus.save()
    return corpus


def lineup_of(team, release=None, corpora=None, pairs=3, **design):
    design = Design(
        release or release_of(team), corpora or [synthetic_of(team)], pairs, **{"label_field": "ward"} | design
    )
    return create_study(actor=team.manager, design=design)


def seated(team, study, user=None, *, internal=True, **place):
    user = user or team.add(f"judge{next(_people)}")
    return enrol(actor=team.manager, study=study, user=user, place=JudgesPlace(internal, **place))


def begun(team, study, user=None, **place):
    return judging.advance(reader=seated(team, study, user, **place), phase=Phase.AGREEMENT)


def answer_all(reader, is_right=lambda pair, is_real: True, *, hand_in=True):
    """With the help of the key. Real notes are rated 5 and 4, and synthetic ones 2 and 3."""
    for exhibit in Docket(reader).exhibits:
        about = exhibit.verdict
        right = is_right(about.pair, about.is_real)
        answers = {"verdict": "real" if right == about.is_real else "synthetic", "confidence": 3 if right else 1}
        ratings = {"readability": 5, "coherence": 4} if about.is_real else {"readability": 2, "coherence": 3}
        judging.save_answers(exhibit=exhibit, answers=answers | ratings)
    return judging.advance(reader=reader, phase=Phase.STAGE_1) if hand_in else reader
