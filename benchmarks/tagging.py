"""Running, timing and scoring a tagger, for the benchmarks."""

import time
from collections.abc import Callable, Sequence

from apps.corpora.core.notes import Note, Span
from apps.corpora.core.scoring import Scores, score
from apps.taggers.core.engines import Tagger
from apps.taggers.core.pipeline import tag_patient

Tag = Callable[[Note], Sequence[Span]]
# A line of a table, by its columns' headings.
Row = dict[str, str]


def pipeline(tagger: Tagger, max_leak_rate: float | None = None) -> Tag:
    return lambda note: tag_patient(tagger, [note], max_leak_rate=max_leak_rate)[0].spans or ()


def timed(tag: Tag, notes: Sequence[Note]) -> tuple[list[Sequence[Span]], float]:
    """Each note's spans, and the characters tagged in a CPU-second."""
    started = time.process_time()
    spans = [tag(note) for note in notes]
    return spans, sum(len(note.text) for note in notes) / (time.process_time() - started)


def took(seconds: float, cpu_seconds: float) -> Row:
    return {"Training, minutes (CPU-minutes)": f"{seconds / 60:.1f} ({cpu_seconds / 60:.1f})"}


def scored(name: str, notes: Sequence[Note], spans: Sequence[Sequence[Span]]) -> Row:
    scores = score(zip(notes, spans, strict=True))
    low, high = scores.strict_f1_interval or (0, 0)
    return {
        "MEDDOCAN `dev`": name,
        "Strict F1 (95% interval)": f"{scores.strict.f1:.4f} ({low:.3f} to {high:.3f})",
        "Leaks": f"{scores.leak_rate:.2%}",
        "Over-scrub": f"{scores.over_scrub_rate:.2%}",
        "Patients with a leak": f"{scores.patients_with_leak.share:.0%}",
    }


def show(name: str, scores: Scores) -> None:
    low, high = scores.strict_f1_interval or (0, 0)
    print(
        f"{name}: strict F1 {scores.strict.f1:.4f} ({low:.4f} to {high:.4f}), leaks {scores.leak_rate:.2%}, "
        f"over-scrub {scores.over_scrub_rate:.2%}, patients with a leak {scores.patients_with_leak.share:.1%}"
    )
