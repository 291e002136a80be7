"""What each defence buys. Every tagger learns from `train`, every threshold is chosen there, and `dev` is attacked."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from apps.attacks.core.parrot.attack import Outcome, attack
from apps.attacks.core.parrot.instances import Instances, Target
from apps.attacks.core.parrot.parroting import Parrot
from apps.attacks.core.parrot.scoring import best_cut
from apps.attacks.verdicts import ranged
from apps.base.core.progress import Progress
from apps.corpora.core.coverage import covered, leaks, words_under
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import BUILTIN
from apps.formats.core.reading import read_notes
from apps.releases.core.release import release_patient
from apps.stats.splits import grouped_folds
from apps.surrogates.core.keys import Key
from apps.surrogates.core.policies import DEFAULT_POLICY
from apps.taggers.core import engines, store
from apps.taggers.core.budget import Cover
from apps.taggers.core.defence.training import SECOND_ENGINE, SECOND_SETTINGS
from apps.taggers.core.defence.weighing import with_second_opinion
from apps.taggers.core.findings import Findings, widen
from apps.taggers.core.measuring import THRESHOLDS, without_fold, words_outside
from apps.taggers.core.pipeline import budget_point, read_patient, tag_patient
from apps.taggers.core.processes import run_tasks

Timer = Callable[[str], AbstractContextManager[None]]
Row = list[str]

MEDDOCAN, BUDGET = BUILTIN["meddocan"], 0.01
KEY = Key(bytes(range(32)))


def release(notes: Sequence[Note], tagged: Sequence[Sequence[Span]]) -> Iterator[tuple[Note, Target]]:
    """Each released note, and the same with its instances. In MEDDOCAN each note is a patient."""
    instances = Instances(MEDDOCAN, DEFAULT_POLICY, "es")
    settings = {"key": KEY, "scheme": MEDDOCAN, "language": "es", "policy": DEFAULT_POLICY}
    for note, spans in zip(notes, tagged, strict=True):
        (done,) = release_patient([replace(note, spans=tuple(spans))], **settings)
        yield (
            done.note,
            Target(note.id, note.id, done.note.text, instances.of(note.text, note.spans, done.replacements)),
        )


def attacked(notes: Sequence[Note], tagged: Sequence[Sequence[Span]], engine: str = "crf") -> Outcome:
    return attack([target for _, target in release(notes, tagged)], Parrot(engine), language="es", scheme=MEDDOCAN)


def over_scrub(notes: Sequence[Note], tagged: Sequence[Sequence[Span]]) -> float:
    pairs = zip(notes, tagged, strict=True)
    words = sum(len(words_under(note.text, spans) - words_under(note.text, note.spans)) for note, spans in pairs)
    return words / words_outside(notes)


def row(name: str, notes: Sequence[Note], tagged: Sequence[Sequence[Span]], engine: str = "crf") -> Row:
    outcome = attacked(notes, tagged, engine)
    gold = sum(not DEFAULT_POLICY.keeps(MEDDOCAN.kind_of(span.label)) for note in notes for span in note.spans)
    best, cut = outcome.scores[outcome.strongest], best_cut(outcome.curve)
    counts = [f"{own.leaks_exposed} + {own.surrogates_accused}" for own in outcome.scores.values()]
    found = [
        *(name, f"{best.leaks} ({best.leaks / gold:.2%})", f"{over_scrub(notes, tagged):.2%}", *counts),
        f"{best.recall.value:.0%} at {ranged(asdict(best.precision))}",
        f"{cut.leaks_exposed} + {cut.surrogates_accused} ({cut.precision:.0%})" if cut else "none",
    ]
    print(found, flush=True)
    return found


def model(data: Path, work: Path, timed: Timer) -> engines.Tagger:
    if not (work / "model").exists():
        with timed("training the default CRF, with its defence"):
            store.save(engines.train(list(read_notes(data / "train")), language="es", scheme=MEDDOCAN), work / "model")
    return store.load(work / "model")


def training(data: Path, work: Path, timed: Timer) -> Iterator[Row]:
    tagger, dev, kinds = model(data, work, timed), list(read_notes(data / "dev")), DEFAULT_POLICY.replaced_kinds

    def tagged(**budget: object) -> list[Sequence[Span]]:
        return [tag_patient(tagger, [replace(note, spans=None)], **budget)[0].spans for note in dev]

    plain, gold = tagged(), sum(len(note.spans) for note in dev)
    right = sum(len(set(spans) & set(note.spans)) for note, spans in zip(dev, plain, strict=True))
    yield ["Strict F1 with no budget", f"{2 * right / (gold + sum(map(len, plain))):.4f}"]
    with timed(f"tagging {sum(len(note.text) for note in dev):,} characters under the budget"):
        every = tagged(max_leak_rate=BUDGET)
    leaked = sum(len(leaks(note.text, note.spans, spans)) for note, spans in zip(dev, every, strict=True))
    yield ["`tag`, every kind", f"{leaked} of {gold} ({leaked / gold:.2%})", f"{over_scrub(dev, every):.2%}"]
    yield ["Out of fold, for the release", str(budget_point(tagger, BUDGET, kinds=kinds))]


def defences(data: Path, work: Path, timed: Timer) -> Iterator[Row]:
    tagger, (train, dev) = model(data, work, timed), (list(read_notes(data / part)) for part in ("train", "dev"))
    weighing, notes = tagger.defence.weighing, [*train, *dev]
    first, second = _out_of_fold(train, work)
    first += [read_patient(tagger, [note])[0] for note in dev]
    second += [tagger.defence.second.find(note.text) for note in dev]

    def biased(readings: Sequence[Findings]) -> list[list[Span]]:
        """At the lowest threshold whose over-scrub on `train` is within what the default allows itself."""

        def spans(threshold: float, count: int) -> list[list[Span]]:
            return [widen(note.text, own, threshold) for note, own in zip(notes[:count], readings, strict=False)]

        most = Cover(0).most_over_scrub
        beyond = next(at for at, one in enumerate(THRESHOLDS) if over_scrub(train, spans(one, len(train))) > most)
        return spans(THRESHOLDS[beyond - 1], len(notes))

    yield row("Plain CRF, without the second pass", dev, [tagger.find(note.text).spans for note in dev])
    yield row("+ the second pass: no budget", dev, [own.spans for own in first[len(train) :]])
    yield row("+ a lower threshold", dev, biased(first)[len(train) :])
    both = [with_second_opinion(note.text, *pair) for note, *pair in zip(notes, first, second, strict=True)]
    yield row("+ a second tagger", dev, biased(both)[len(train) :])
    signed = [replace(weighing, decoys=False).apply(n.text, own, MEDDOCAN) for n, own in zip(notes, both, strict=True)]
    spans = biased(signed)
    yield row("+ signs", dev, spans[len(train) :])
    budget = {"max_leak_rate": BUDGET, "budget_kinds": DEFAULT_POLICY.replaced_kinds}
    defended = [tag_patient(tagger, [replace(note, spans=None)], **budget)[0].spans for note in dev]
    with timed("releasing and attacking dev"):
        yield row("+ decoys: the default, at a 1% budget", dev, defended)
    yield row("The default, against a `neural-crf` parrot", dev, defended, "neural-crf")
    taught = _taught_by_parrot(train[::2], spans[: len(train) : 2])
    parroted = [taught(note.text, own) for note, own in zip(notes, signed, strict=True)]
    yield row("Signs, with decoys chosen by the defender's own parrot", dev, biased(parroted)[len(train) :])


def _taught_by_parrot(notes: Sequence[Note], tagged: Sequence[Sequence[Span]]) -> Callable[[str, Findings], Findings]:
    """Weighs each sort of doubt by how many surrogates the parrot accused for each false tag of that sort."""
    outcome, made = attacked(notes, tagged), Counter()
    for note, spans in zip(notes, tagged, strict=True):
        gold = covered(note.text, note.spans)
        made.update(_sort(note.text, span) for span in spans if gold.find(1, span.start, span.end) < 0)
    missed = Counter(
        _sort(one.note.text, one.instance) for one in outcome.accused_by("parrot") if not one.instance.is_leak
    )

    def weighed(text: str, findings: Findings) -> Findings:
        weights = (
            2 * min((missed[sort] + 1) / (made[sort] + 2), 1) for sort in map(partial(_sort, text), findings.doubts)
        )
        doubts = (
            replace(d, score=min(d.score * w, max(d.score, 0.49)))
            for d, w in zip(findings.doubts, weights, strict=True)
        )
        return Findings(findings.spans, tuple(doubts))

    return weighed


def _sort(text: str, span: Span) -> tuple[str, bool, bool]:
    return span.label, text[span.start].islower(), text[span.start].isdigit()


def _out_of_fold(train: Sequence[Note], work: Path) -> tuple[list[Findings], list[Findings]]:
    """The CRF's and the second tagger's readings of `train`, in the folds that training uses."""
    if not (path := work / "out-of-fold.pickle").exists():
        folds = grouped_folds([[note.patient_key] for note in train], 3)
        read = run_tasks([partial(_read_fold, train, fold) for fold in folds], "Training", lambda *_: None)
        path.write_bytes(pickle.dumps({at: pair for own in read for at, pair in own.items()}))
    pairs = pickle.loads(path.read_bytes())
    return [pairs[at][0] for at in range(len(train))], [pairs[at][1] for at in range(len(train))]


def _read_fold(train: Sequence[Note], fold: list[int], progress: Progress) -> dict[int, tuple[Findings, Findings]]:
    fit = partial(engines.train, without_fold(train, fold), language="es", scheme=MEDDOCAN, measure=False)
    first, second = fit(), fit(engine=SECOND_ENGINE, settings=SECOND_SETTINGS)
    return {at: (read_patient(first, [train[at]])[0], second.find(train[at].text)) for at in fold}
