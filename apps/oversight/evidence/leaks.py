"""A release's leaks: by audit samples, against gold, or failing those by what its tagger did on other notes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from apps.base.templatetags.figures import confidence_in_words, counted, percent
from apps.corpora.core.kinds import Kind
from apps.oversight.core import audit_standing
from apps.oversight.core.audit_bounds import FIRST_CONFIDENCE, Share
from apps.oversight.core.dossier import Item, Link, Part, State
from apps.oversight.core.weighing import Result, state_of, weigh
from apps.oversight.evidence.scene import NEWER_GOLD, Scene, from_elsewhere, grouped, of_version, with_action
from apps.oversight.samples import bounds_by_release
from apps.releases.making import measuring
from apps.releases.models import Measurement, Release
from apps.releases.services.starting import MEASURE
from apps.taggers.models import Evaluation

PATIENTS, RATE = "patients_with_leak", "leak_rate"

_OTHER_NOTES = "This is how the tagger did on other notes. It may miss more in these."


class Leaks:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._bounds = bounds_by_release(scene.project, scene.releases)
        rows = Evaluation.objects.filter(project=scene.project, seen_patients=0).defer("first_leaks")
        self._evaluations = grouped(rows, lambda one: (one.tagger_id, one.max_leak_rate))

    def items(self, release: Release) -> list[Item]:
        results = list(self._results(release))
        weighed = (weigh([one for one in results if one.item.key == key]) for key in (PATIENTS, RATE))
        return [with_action(item, self._action(release)) for item in weighed]

    def _results(self, release: Release) -> Iterator[Result]:
        scene = self._scene
        if bounds := self._bounds.get(release.id):
            yield from _sampled(bounds, release)
        yield from self._counted(release)
        for earlier in scene.earlier(release):
            yield from (of_version(one, earlier) for one in self._counted(earlier))
        if not release.layer and not scene.measurements[release.corpus_id]:
            for evaluation in self._evaluations[release.tagger_id, release.max_leak_rate]:
                yield from _evaluated(evaluation)
            yield from _budgeted(release)
        sentence = "Nobody has counted what this release missed."
        if release.layer and not scene.gold_id(release):
            sentence += " The spans that it was made from cannot show that."
        for key in (PATIENTS, RATE):
            yield from scene.running(key, MEASURE, release)
            yield Result(Item.of(key, State.MISSING, sentence=sentence))

    def _action(self, release: Release) -> Link:
        scene, gold = self._scene, self._scene.gold_id(release)
        newest = next(iter(scene.measurements[release.corpus_id]), None)
        is_counted = newest and newest.gold_id == gold and not measuring.staleness(newest)
        if gold and not is_counted and release.id not in self._bounds:
            return Link("Count the leaks", scene.url("releases:measure", release.id), posts=True)
        return Link("Draw an audit sample", scene.url("oversight:new-sample", release.id))

    def _counted(self, release: Release) -> list[Result]:
        """The newest count stands for all, since gold grows. But gold that has lost leaks since cannot be trusted."""
        scene = self._scene
        if not (counts := scene.measurements[release.corpus_id]):
            return []
        newest, figures = counts[0], counts[0].figures
        stale = measuring.staleness(newest)
        stale += [NEWER_GOLD] if scene.gold_id(release) not in (None, newest.gold_id) else []
        biases = measuring.biases(release, newest, is_fixed=scene.is_fixed(release)) + scene.tagger_biases(release)
        if not figures["spans"]:
            biases.append("The gold marks no identifier that could have leaked, so it cannot show a leak.")
        basis = f"Counted against gold on {figures['notes']:,} of {counted(release.corpus.note_count, 'note')}."
        link = scene.url("releases:review", release.id) + "?show=leaks" if figures["leaks"] else ""
        patients, rate = _items(
            state_of(stale, biases),
            *_shares_of(newest),
            cautions=(*stale, *biases),
            basis=basis,
            link=link or release.get_absolute_url(),
        )
        return [
            Result(patients, figures["patients_with_leak"] / max(release.corpus.patient_count, 1)),
            Result(rate, (figures["leak_rate"] or 0) * figures["notes"] / max(release.corpus.note_count, 1)),
        ]


def _shares_of(measurement: Measurement) -> tuple[Share, Share, dict[str, Share]]:
    figures = measurement.figures
    uppers = figures.get("upper_bounds_by_kind", {})
    return (
        _share(figures["patients_with_leak"], figures["patients"], figures["patients_upper_bound"]),
        _share(figures["leaks"], figures["spans"], figures.get("leak_rate_upper_bound")),
        {kind: _share(one["leaks"], one["spans"], uppers.get(kind)) for kind, one in figures["by_kind"].items()},
    )


def _share(found: int, of: int, upper: float | None) -> Share:
    return Share(found, of, found / of if of else None, upper)


def _sampled(bounds: audit_standing.Bounds, release: Release) -> list[Result]:
    state = State.BIASED if bounds.state == audit_standing.State.SPENT else State(bounds.state.value)
    cautions = (*(() if bounds.is_measured else (bounds.sentence,)), *bounds.cautions)
    if bounds.is_measured and (unnamed := release.corpus.notes_without_patient):
        state = State.BIASED
        cautions += (f"The bound may be too low, since {unnamed:,} of the release's notes name no patient.",)
    if figures := bounds.figures:
        drawn = f"{counted(figures.patients.of, 'patient')} drawn at random, and {counted(figures.notes, 'note')}"
        said = {"cautions": cautions, "link": bounds.link, "basis": f"From an audit of {drawn} of theirs."}
        confidence, where = None if figures.is_census else figures.confidence, "in the whole release"
        items = _items(state, figures.patients, figures.leaks, dict(figures.by_kind), confidence, where, **said)
    else:
        said = {"cautions": bounds.cautions, "link": bounds.link, "sentence": bounds.sentence}
        items = [Item.of(key, state, **said) for key in (PATIENTS, RATE)]
    return [Result(item, decides=True) for item in items]


def _evaluated(evaluation: Evaluation) -> list[Result]:
    scores, leaking = evaluation.scores, evaluation.scores["patients_with_leak"]
    items = _items(
        State.OTHER_DATA,
        _share(leaking["count"], scores["patients"], leaking["upper_bound"]),
        _share(scores["leaks"], scores["gold_spans"], None),
        {},
        basis=f"From the tagger's evaluation on {counted(scores['notes'], 'note')}.",
        link=evaluation.get_absolute_url(),
    )
    return [from_elsewhere(Result(item), _OTHER_NOTES) for item in items]


def _budgeted(release: Release) -> list[Result]:
    if not (budget := release.budget):
        return []
    said: dict[str, Any] = {
        "basis": "From the tagger's own gold, each patient held out in turn.",
        "link": release.get_absolute_url(),
    }
    share = _share(budget["patients_with_leak"], budget["patients"], None)
    patients, rate = _items(
        State.OTHER_DATA, share, Share(0, 0, budget["leak_rate"], budget["upper_bound"]), {}, **said
    )
    rate = replace(rate, sentence=f"At this leak budget, the tagger missed {percent(rate.value, 2)} of identifiers.")
    return [from_elsewhere(Result(item), _OTHER_NOTES) for item in (patients, rate)]


def _items(
    state: State,
    patients: Share,
    leaks: Share,
    by_kind: dict[str, Share],
    confidence: float | None = FIRST_CONFIDENCE,
    where: str = "in notes like these",
    **said: Any,
) -> list[Item]:
    def bounded(share: Share, sentence: str) -> dict[str, Any]:
        if confidence and share.upper is not None and state == State.MEASURED:
            sure = confidence_in_words(confidence)
            sentence += f" With {sure} confidence, the share {where} is at most {percent(share.upper, 2)}."
        return {"value": share.value, "upper": share.upper, "sentence": sentence, **said}

    kinds = [(kind.caption, by_kind[kind]) for kind in Kind if kind in by_kind]
    parts = tuple(Part(title, one.value, one.upper, one.found, one.of) for title, one in kinds)
    who = f"{patients.found:,} of {counted(patients.of, 'patient')} had a real identifier left in their notes."
    what = f"{leaks.found:,} of {counted(leaks.of, 'identifier')} stayed in the text, wholly or in part."
    return [
        Item.of(PATIENTS, state, **bounded(patients, who)),
        Item.of(RATE, state, parts=parts, **bounded(leaks, what)),
    ]
