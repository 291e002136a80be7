import multiprocessing
import os
import signal
from dataclasses import dataclass, replace

import pytest

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import unwatched
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.taggers.core.budget import BudgetError
from apps.taggers.core.crf.sequences import passages, tags_of
from apps.taggers.core.engines import train
from apps.taggers.core.findings import Findings
from apps.taggers.core.pipeline import tag_patient, uncertainty
from apps.taggers.core.processes import run_tasks
from apps.taggers.core.tokens import tokenize
from apps.taggers.core.training import fit_and_measure
from tests.taggers.core.samples import invented_notes, marked, markup_of

UNSEEN = "Patient: [Ana Ruiz|PATIENT]MRN:[1234567|MRN]\nSeen on [3/4/2021|DATE] by Dr. [Lee|DOCTOR] for gout. "


def test_tokens_split_words_that_ran_together():
    text = "RuizMRN:12 DRAlberto NSAIDs Ine\u0301s"
    tokens = ["Ruiz", "MRN", ":", "12", "DR", "Alberto", "NSAIDs", "Ine\u0301s"]
    assert [text[start:end] for start, end in tokenize(text)] == tokens


def test_overlapping_spans_and_spans_inside_a_token_become_tags():
    spans = [Span(0, 9, "A"), Span(5, 15, "B"), Span(17, 18, "A")]
    assert tags_of(tokenize("Ines Maro Tulla xyz ok"), spans, {"A": 0, "B": 1}) == ["B0", "B1", "I1", "B0", "O"]


def test_the_crf_finds_names_that_it_never_saw(crf):
    assert markup_of(tag_patient(crf, [marked(UNSEEN)])[0]) == UNSEEN
    assert crf.scheme.kinds["MRN"] == Kind.IDENTIFIER


def test_a_very_long_note_is_read_whole_in_passages(crf):
    note = marked((UNSEEN + "Ice helps.\n") * 450)
    assert len(list(passages(note.text))) > 2
    assert crf.find(note.text).spans == note.spans


def test_the_tagger_is_least_sure_where_the_gold_was_ambiguous(crf):
    plain, ambiguous = (marked(f"{UNSEEN}Takes 5 mg daily. {word} helps.").text for word in ("Ice", "Kobaru"))
    assert uncertainty(crf, ambiguous) > uncertainty(crf, plain) + 0.05


def test_one_note_trains_a_tagger_that_refuses_a_budget():
    markup = "Vino [Ana|nombre raro\x00] hoy."
    tagger = train([marked(markup), Note("unseen", "Vino Eva hoy.")], language="es")
    assert markup_of(tag_patient(tagger, [marked(markup)])[0]) == markup
    with pytest.raises(BudgetError, match="too scarce"):
        tag_patient(tagger, [marked(markup)], max_leak_rate=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "no spans to learn from"), ({"engine": "lstm"}, "no engine named lstm"), ({"language": "fr"}, "fr is not")],
)
def test_what_cannot_be_trained_says_why(options, message):
    with pytest.raises(ClinSynthError, match=message):
        train([Note("a", "Seen.", spans=()), Note("b", "Dr. Lee")], **options)


def test_progress_counts_iterations_and_cancels_by_raising():
    seen = []

    def progress(step, done=0, total=None):
        seen.append((step, done, total))
        if done >= 3:
            raise KeyboardInterrupt

    before = multiprocessing.active_children()
    with pytest.raises(KeyboardInterrupt):
        train(invented_notes(40), progress=progress)
    assert seen[-1][0] == "Training"
    assert seen[-1][1] < seen[-1][2]
    assert multiprocessing.active_children() == before


def die(progress):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_that_is_killed_gives_a_message():
    with pytest.raises(ClinSynthError, match="want of memory"):
        run_tasks([die], "Training", unwatched)


@dataclass
class Parrot:
    """Tags the words that it has seen tagged, and nothing else: out of fold it should miss everything."""

    words: set
    engine = "crf"
    scheme = DEFAULT_SCHEME
    curve = None

    def find(self, text):
        return Findings(
            tuple(Span(*token, "DATE", 1.0) for token in tokenize(text) if text[slice(*token)] in self.words)
        )


def learn_by_rote(notes, progress):
    return Parrot({note.text[span.start : span.end] for note in notes for span in note.spans})


def test_no_fold_is_tested_on_a_patient_or_a_text_that_it_trained_on():
    notes = [marked(f"visit {visit} [{n}00|DATE]", f"{n}-{visit}", str(n)) for n in range(1, 13) for visit in "ab"]
    copies = [replace(note, id=f"copy {note.id}", patient=f"copy {note.id}") for note in notes]
    stubs = [marked("See the scan.", f"stub {n}", str(n)) for n in range(1, 13)]
    curve = fit_and_measure(learn_by_rote, notes + copies + stubs, unwatched, None).curve
    assert (curve.points[0].leak_rate, curve.gold_spans, curve.folds) == (1, 48, 3)
