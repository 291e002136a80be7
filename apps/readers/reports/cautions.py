"""What to know about a study before anyone reads it, and before believing its results."""

from dataclasses import dataclass

from apps.base.templatetags.figures import counted
from apps.corpora.core.kinds import Kind
from apps.readers.core import advice
from apps.readers.core.keys import Tally
from apps.readers.core.policies import in_words
from apps.readers.core.summaries import pool_sizes
from apps.readers.models import StudyCorpus
from apps.readers.models.studies import STUDY_VERSION
from apps.readers.reports.results import Participant, Results
from apps.releases.making.patients import opted_out
from apps.stats.intervals import clopper_pearson_upper


@dataclass(frozen=True, slots=True)
class Outlook:
    """What one kind's leaks can show."""

    kind: str
    tally: Tally

    @property
    def title(self) -> str:
        return Kind(self.kind).caption

    @property
    def enough(self) -> bool:
        return advice.is_enough(self.tally)

    @property
    def recall_bound(self) -> float | None:
        """The recall that could not be ruled out, at 95%, for a reader who found none."""
        return clopper_pearson_upper(0, self.tally.separate_leaks)

    @property
    def verdict(self) -> str:
        if self.enough:
            return "Enough"
        if not self.tally.identifiers:
            return "None in the gold"
        if not self.tally.leaks:
            return "No leaks"
        return "Too few" if self.tally.separate_leaks < advice.ENOUGH_LEAKS else "Most are real"


def outlooks_of(corpus: StudyCorpus) -> list[Outlook]:
    return [Outlook(kind, tally) for kind, tally in corpus.tallies.items()]


def advice_on(corpus: StudyCorpus) -> str:
    enough = [one.kind for one in outlooks_of(corpus) if one.enough]
    if len(enough) == len(corpus.kinds):
        return "Every kind has enough leaks to learn from."
    others = in_words(kind for kind in corpus.kinds if kind not in enough)
    if enough:
        said = (
            f"There are enough leaks to learn about: {in_words(enough)}. Readers will tell you little about: {others}."
        )
    elif any(tally.leaks for tally in corpus.tallies.values()):
        said = "No kind has enough leaks to tell a good reader from a poor one."
    else:
        said = "Nothing of these kinds leaked, so readers have nothing to find."
    return f"{said} {_remedy(corpus)}"


def _remedy(corpus: StudyCorpus) -> str:
    if trial := advice.recommended(corpus.tallies, corpus.trials):
        return (
            f"Trained on {counted(trial.training, 'note')}, the tagger left enough in these same notes of: "
            f"{in_words(trial.enough)}. That would show how well leaks hide, but not how many your own tagger leaves."
        )
    if corpus.trials:
        fewest = counted(corpus.trials[-1].training, "note")
        return f"No smaller training set, down to {fewest}, gave enough of more kinds. Release more notes."
    if not corpus.candidates:
        return "Take more notes, or draw candidates, which also finds what smaller training set would give enough."
    return "A smaller training set cannot help here. Release more notes."


def cautions_on(corpus: StudyCorpus) -> list[str]:
    study, release = corpus.study, corpus.release
    left_out = [kind for kind in study.kinds if kind not in corpus.kinds]
    gone = len(opted_out(study.project, corpus.originals()))
    found = {
        f"Its tagger was weakened on purpose: it learnt from {corpus.training_notes} notes, where it could have had "
        f"{corpus.weakened_from}. It leaves more leaks, and other ones, than a full tagger.": corpus.weakened_from,
        f"Its release keeps these kinds as they are, so they are not attacked: {in_words(left_out)}.": left_out,
        f"{counted(gone, 'patient')} in it opted out after it was built. Close the study.": gone,
        "Its tagger was trained elsewhere, so whether it learnt from these notes is unknown.": (
            release and release.tagger and release.tagger.trained_elsewhere
        ),
    }
    biases = [
        f"Biased gold. {bias}" for use in corpus.gold.select_related("layer__corpus") for bias in use.layer.biases
    ]
    return [
        *(sentence for sentence, holds in found.items() if holds),
        *biases,
        *corpus.provenance.staleness(STUDY_VERSION),
    ]


def warnings_of(results: Results) -> list[str]:
    """Every reason not to take these results at face value."""
    found = [f"{corpus.name}: {caution}" for corpus in results.corpora for caution in cautions_on(corpus)]
    for corpus in results.corpora:
        if few := [one.kind for one in outlooks_of(corpus) if one.verdict == "Too few"]:
            found.append(f"{corpus.name}: too few leaks for a reliable recall of: {in_words(few)}.")
        readers = sum(one.who.counts and one.corpus == corpus for one in results.attempts)
        if len(pool_sizes(readers)) < readers:
            found.append(f"{corpus.name}: with {readers} readers, sizes that have over 1,000 pools are left out.")
    for reader in results.readers:
        if (who := Participant.of(reader)).seen:
            found.append(f"{who.name} had sight of the originals {who.seen_in_words}, which may raise their scores.")
        if reader.answers and reader.answers.get("outside_help"):
            found.append(f"{who.name} says that they used a health record or conferred, which may raise their scores.")
    if names := ", ".join(reader.name for reader in results.unfinished):
        found.append(f"Not finished, and so left out of every summary: {names}.")
    return found
