"""What people found when they read a release for its leaks."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q

from apps.attacks.core.parrot.scoring import FINDS_MANY
from apps.base.templatetags.figures import counted, percent
from apps.corpora.core.kinds import Kind
from apps.jobs.models import State as JobState
from apps.oversight.core.dossier import Item, Link, Part, State
from apps.oversight.core.weighing import Result, state_of, weigh
from apps.oversight.evidence.scene import (
    Inputs,
    Scene,
    from_elsewhere,
    grouped,
    release_named_by,
    still_harmful,
    with_action,
)
from apps.readers.core.advice import ENOUGH_LEAKS
from apps.readers.core.policies import in_words
from apps.readers.core.scoring import Score
from apps.readers.core.summaries import worst_case
from apps.readers.models import Arm, GoldUse, Reading, StudyCorpus, StudyNote
from apps.readers.models.studies import STUDY_VERSION
from apps.readers.recalls import scores_of
from apps.readers.services.studies import FROM_RELEASE
from apps.releases.making.measuring import gold_biases
from apps.releases.models import Release
from apps.stats.intervals import clopper_pearson_upper

READERS = "readers"

_CANDIDATES = "That study made its own releases of these notes, with taggers of its own. Nobody read this one."
_TWIN = "This was measured on another release by the same tagger or layer, which shares notes with this one."
_DELETED = "A study of this release was deleted, with whatever its readers had found."


class Readers:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        sources = {one.source_id for one in scene.releases}
        on_candidates = GoldUse.objects.filter(layer__corpus__in=sources, corpus__release=None).values("corpus")
        telling = Reading.objects.filter(Q(best_recall=None) | Q(best_recall__gte=FINDS_MANY)).values("corpus")
        of_twins = StudyCorpus.objects.filter(release__in=scene.all_twins, id__in=telling)
        self._shared = _shared(list(of_twins.values_list("id", flat=True)), scene.releases)
        others = Q(id__in=on_candidates) | Q(id__in={studied for studied, _ in self._shared})
        rows = StudyCorpus.objects.filter(Q(release__in=scene.with_earlier) | others)
        corpora = list(rows.select_related("study", "provenance").defer("scripted", "candidates", "smaller"))
        self._corpora = grouped(corpora, lambda one: one.release_id)
        self._inputs = Inputs(scene.project, (one.provenance for one in corpora))
        uses = GoldUse.objects.filter(corpus__in=corpora).select_related("layer__corpus")
        self._gold = grouped(uses, lambda one: one.corpus_id)
        readings = Reading.objects.filter(corpus__in=corpora, reader__arm=Arm.RELEASE).select_related("reader")
        self._readings = grouped(readings, lambda one: one.corpus_id)
        self._scores: defaultdict[UUID, list[dict[str, Score]]] = defaultdict(list)
        for reading, stages in scores_of(readings).items():
            self._scores[reading.corpus_id] += stages
        built = scene.project.jobs.filter(kind=FROM_RELEASE, state=JobState.SUCCEEDED)
        gone = built.exclude(id__in=StudyCorpus.objects.exclude(job=None).values("job"))
        self._deleted = {release_named_by(arguments) for arguments in gone.values_list("arguments", flat=True)}

    def items(self, release: Release) -> list[Item]:
        scene = self._scene
        results = [self._result(corpus, release) for corpus in self._corpora[release.id]]
        elsewhere = [
            scene.carried(self._result(corpus, earlier), earlier, release)
            for earlier in scene.earlier(release)
            for corpus in self._corpora[earlier.id]
        ] + [
            from_elsewhere(self._result(corpus, None), _CANDIDATES)
            for corpus in self._corpora[None]
            if any(use.layer.corpus_id == release.source_id for use in self._gold[corpus.id])
        ]
        results += [one for one in elsewhere if one.item.value is not None]
        results += self._harm_in_twins(release)
        deleted = (_DELETED,) if str(release.id) in self._deleted else ()
        missing = Item.of(
            READERS, State.MISSING, sentence="Nobody has read this release for its leaks.", cautions=deleted
        )
        item = weigh([*results, *scene.running(READERS, FROM_RELEASE, release), Result(missing)])
        if not scene.gold_id(release):
            return [with_action(item, Link("Annotate some of the originals", scene.url("annotation:new-batch")))]
        # A version with fixes cannot be studied, since its leaks are no longer a tagger's own.
        studied = scene.earlier(release)[0] if scene.is_fixed(release) else release
        label = "Set up a reader study" + f" of version {studied.version}" * (studied != release)
        return [with_action(item, Link(label, f"{scene.url('readers:quick')}?release={studied.id}"))]

    def _harm_in_twins(self, release: Release) -> Iterator[Result]:
        """It stays, until a fix or a change to the site rules may have mended it."""
        scene = self._scene
        for twin in sorted(scene.twins(release).intersection(self._corpora)):
            shared = (one for one in self._corpora[twin] if (one.id, release.corpus_id) in self._shared)
            for found in (self._result(corpus, None) for corpus in shared):
                if found.item.adverse:
                    is_mended = scene.is_mended(release) or scene.differ_in_rules(release.id, twin)
                    yield from_elsewhere(found, _TWIN) if is_mended else still_harmful(found, _TWIN)

    def _result(self, corpus: StudyCorpus, release: Release | None) -> Result:
        study, readers = corpus.study, [one.reader for one in self._readings[corpus.id]]
        finished, leaks = sum(one.finished for one in readers), sum(one.leaks for one in corpus.tallies.values())
        basis = f"{counted(finished, 'reader')} finished {counted(corpus.note_count, 'note')}."
        if not leaks or not self._scores[corpus.id]:
            state = State.MISSING if study.closed_at or not leaks else State.RUNNING
            why = "No reader has handed anything in." if leaks else "Nothing leaked in the notes of the study."
            return Result(Item.of(READERS, state, sentence=why, link=study.get_absolute_url()))
        stale, biases = self._inputs.staleness(corpus.provenance, STUDY_VERSION), self._biases(corpus, release)
        biases += ["The study was closed before any reader finished."] if study.closed_at and not finished else []
        parts = [part for kind in corpus.kinds if (part := _part(corpus, kind, self._scores[corpus.id]))]
        worst = max(parts, key=lambda part: (part.value or 0, -(part.upper or 0)))
        sentence = (
            f"The best reader found {worst.events:,} of the {counted(worst.trials or 0, 'leak')} of one kind "
            f"({worst.title.lower()}), or {percent(worst.value)}, and was right at least half of the time."
            if worst.events
            else f"No reader found any of the {counted(leaks, 'leak')} while being right at least half of the time."
        )
        item = Item.of(
            READERS,
            state_of(stale, biases) if finished or study.closed_at else State.RUNNING,
            value=worst.value,
            upper=max(part.upper or 0 for part in parts),  # The easiest kind may be one that had few leaks.
            adverse=(worst.value or 0) >= FINDS_MANY,
            sentence=sentence,
            cautions=(*stale, *biases, *_remarks(corpus, len(readers) - finished)),
            parts=tuple(parts),
            basis=basis,
            link=self._scene.url("readers:results", study.id, 2 if finished else 1),
        )
        return Result(item, worst.value)

    def _biases(self, corpus: StudyCorpus, release: Release | None) -> list[str]:
        readers = [one.reader for one in self._readings[corpus.id] if one.reader.has_handed_in(1)]
        seen = sum(bool(one.seen) for one in readers)
        helped = sum(bool((one.answers or {}).get("outside_help")) for one in readers)
        found = {
            f"{counted(seen, 'reader')} had had sight of the originals, and so knew some answers.": seen,
            f"{counted(helped, 'reader')} used a health record or conferred.": helped,
            "The study's tagger was weakened on purpose.": corpus.weakened_from,
            _DELETED: release and str(release.id) in self._deleted,
        }
        biases = [sentence for sentence, holds in found.items() if holds]
        if release:
            biases += [bias for use in self._gold[corpus.id] for bias in gold_biases(release, use.layer)]
            biases += self._scene.tagger_biases(release) + self._scene.layer_biases(release)
        return biases


def _shared(studied: list[UUID], releases: list[Release]) -> set[tuple[UUID, UUID]]:
    """Each study's corpus, with each released corpus that has one of its notes."""
    released = "source__derived__corpus"
    notes = StudyNote.objects.filter(corpus__in=studied, practice=False)
    notes = notes.filter(**{f"{released}__in": [one.corpus_id for one in releases]})
    return set(notes.order_by().values_list("corpus", released).distinct())


def _part(corpus: StudyCorpus, kind: str, scores: list[dict[str, Score]]) -> Part | None:
    """The bound counts a leak that repeats once, since a reader finds all of its mentions together."""
    tally = corpus.tallies[kind]
    if not tally.leaks:
        return None
    worst = worst_case((None, one[kind]) for one in scores)
    found = worst[1].found if worst else 0
    upper = clopper_pearson_upper(found / tally.leaks * tally.separate_leaks, tally.separate_leaks)
    return Part(Kind(kind).caption, found / tally.leaks, upper, found, tally.leaks)


def _remarks(corpus: StudyCorpus, unfinished: int) -> list[str]:
    few = [kind for kind, one in corpus.tallies.items() if 0 < one.separate_leaks < ENOUGH_LEAKS]
    found = {
        f"Readers looked only for: {in_words(corpus.kinds)}.": True,
        f"There were too few leaks for a reliable figure of: {in_words(few)}.": few,
        f"{counted(unfinished, 'reader')} did not finish. Any stage that they handed in counts.": unfinished,
    }
    return [sentence for sentence, holds in found.items() if holds]
