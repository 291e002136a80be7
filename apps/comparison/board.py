"""A comparison as it stands: what its page, its API and its downloads all show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from apps.comparison.canaries.evidence import Evidence, evidence_of_all
from apps.comparison.core import crossing
from apps.comparison.core.choice import Choice, Contender, choose
from apps.comparison.core.documents import REAL
from apps.comparison.core.groups import GROUPS
from apps.comparison.core.results import Figure, Result
from apps.comparison.freshness import GRID, Present
from apps.comparison.models import Candidate, Comparison, Measurement, Sweep, SweepRun
from apps.comparison.services import jobs_of
from apps.corpora.models import Corpus
from apps.jobs.models import UNFINISHED, Job, State

TITLES = {name: group.title for name, group in GROUPS.items()} | {GRID: crossing.TITLE}
# What the first table shows of each corpus, each with its group and a short title.
SUMMARY = {
    "tstr": ("documents", "Labels learnt (TSTR)"),
    "mauve": ("mauve", "MAUVE"),
    "ac1": ("adversary", "Told from real (AC1)"),
    "copied": ("copying", "Copied notes"),
    "direct_identifiers": ("identifiers", "A patient's identifier"),
    "membership_auc": ("membership", "Membership (AUC)"),
}


@dataclass(frozen=True, eq=False)
class Column:
    """One candidate, with its measurements and why any is stale, each by its group."""

    candidate: Candidate
    name: str
    measurements: dict[str, Measurement]
    staleness: dict[str, list[str]]
    trials: Evidence | None
    flagged_elsewhere: list[str]

    @property
    def corpus(self) -> Corpus:
        return self.candidate.corpus

    @cached_property
    def results(self) -> dict[str, Result]:
        return {name: self.measurements[name].result for name in GROUPS if name in self.measurements}

    @property
    def series(self) -> str:
        """Corpora that differ only in ε share one."""
        if (generator := self.candidate.generator) is None:
            return self.name
        source = generator.source
        return generator.engine.title + (
            "" if source.id == self.candidate.comparison.real_id else f", from {source.name}"
        )

    @property
    def refusal(self) -> str:
        """The reason that keeps it from having any figure at all."""
        is_refused = "copying" in self.results and all(result.reason for result in self.results.values())
        return self.results["copying"].reason if is_refused else ""

    @property
    def trial_flags(self) -> list[str]:
        """A canary counts on its generator's own notes. An engine that breaks its ε on any notes has none."""
        canaries, audit = (self.trials.canaries, self.trials.audit) if self.trials else (None, None)
        found = {
            "A canary came back": canaries and canaries.flagged and canaries.on_this_data,
            "An audit refuted its engine's ε": audit and audit.flagged,
        }
        return [title for title, holds in found.items() if holds]

    @property
    def earlier_flags(self) -> list[str]:
        own = (made for group, made in self.measurements.items() if not self.candidate.expects_flags_in(group))
        return [title for made in own for title in made.earlier_flags]

    @cached_property
    def contender(self) -> Contender:
        candidate = self.candidate
        suspect = [result for group, result in self.results.items() if not candidate.expects_flags_in(group)]
        flags = [figure.title for result in suspect for figure in result.figures if figure.flagged]
        flags += [f"{title}, in another comparison" for title in self.flagged_elsewhere if title not in flags]
        return Contender(
            self.name,
            # A search that failed has not been made.
            {group: result for group, result in self.results.items() if not self.measurements[group].failed},
            candidate.epsilon,
            flags + self.trial_flags,
            is_real=self.corpus.id == candidate.comparison.real_id,
            is_release=self.corpus.origin == Corpus.Origin.RELEASED,
            is_sealed=self.corpus.sealed,
            is_stale=any(self.staleness.get(group) for group, _ in SUMMARY.values()),
            is_readable=candidate.generator is None or candidate.generator.engine.is_readable,
            earlier_flags=self.earlier_flags,
        )

    @property
    def cautions(self) -> list[str]:
        found = list(dict.fromkeys(reason for reasons in self.staleness.values() for reason in reasons))
        if titles := self.earlier_flags:
            found.append(f"Before it was measured again, it was flagged for: {'; '.join(titles).lower()}.")
        comparison = self.candidate.comparison
        is_from_elsewhere = self.candidate.generator is None and self.corpus.origin != Corpus.Origin.RELEASED
        if is_from_elsewhere and comparison.held_out_share and self.corpus.id != comparison.real_id:
            found.append(
                "It was not made here. If it was made from all of the real notes, the held-out patients overlap its "
                "training set: its utility is then too high, and what it leaks of them is not sought."
            )
        common = comparison.options.most_notes
        if self.corpus.note_count < common and not self.refusal:
            found.append(
                f"It has {self.corpus.note_count:,} notes, and the others are measured on {common:,}. Fewer notes "
                "teach a classifier less and flatter MAUVE, so read its figures against its own ceilings."
            )
        return found

    def figure(self, group: str, name: str) -> Figure | None:
        return self.results[group].figure(name) if group in self.results else None

    def is_due(self, group: str) -> bool:
        return group not in self.measurements or self.measurements[group].failed or bool(self.staleness[group])


class Board:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.present = comparison, Present(comparison.project)
        # The jobs are read first, so that one that ends meanwhile cannot leave its last measurement unshown.
        self.sweep = Sweep.objects.filter(comparison=comparison).first()
        self.runs: list[SweepRun] = list(self.sweep.in_order()) if self.sweep else []
        self.jobs: list[Job] = list(jobs_of(comparison).filter(state__in=UNFINISHED).order_by("created_at"))

    @property
    def is_running(self) -> bool:
        return bool(self.jobs) or self.is_sweeping

    @property
    def is_sweeping(self) -> bool:
        return any(run.is_running for run in self.runs)

    @property
    def is_swept(self) -> bool:
        return all(run.is_done for run in self.runs)

    @property
    def can_carry_on(self) -> bool:
        return any(run.can_carry_on for run in self.runs)

    @property
    def other_jobs(self) -> list[Job]:
        """Those that are no step of its sweep."""
        return [job for job in self.jobs if job.id not in {run.measuring_id for run in self.runs}]

    @property
    def stamp(self) -> str:
        """It changes whenever there is more to show than a job's progress."""
        return f"{self.comparison.fingerprint[:16]}-{self.comparison.candidates.count()}-{self.is_running:d}"

    @cached_property
    def failed_job(self) -> Job | None:
        last = jobs_of(self.comparison).first()
        return last if last and last.state == State.FAILED else None

    @cached_property
    def columns(self) -> list[Column]:
        candidates, columns = list(self.comparison.published()), []
        trials = evidence_of_all(one.generator for one in candidates if one.generator)
        elsewhere = self._flags_elsewhere([one.corpus_id for one in candidates if one.generator])
        for candidate, name in zip(candidates, names_of(candidates), strict=True):
            own = {one.group: one for one in self._measurements if one.candidate_id == candidate.id}
            stale = {group: self.present.staleness(one, self.comparison, [candidate]) for group, one in own.items()}
            tried = trials[candidate.generator.id] if candidate.generator else None
            columns.append(Column(candidate, name, own, stale, tried, elsewhere.get(candidate.corpus_id, [])))
        return sorted(columns, key=lambda one: (one.corpus.origin, one.series, one.candidate.epsilon or math.inf))

    @cached_property
    def grid(self) -> Measurement | None:
        return next((one for one in self._measurements if one.group == GRID), None)

    @cached_property
    def grid_staleness(self) -> list[str]:
        candidates = [column.candidate for column in self.columns]
        return self.present.staleness(self.grid, self.comparison, candidates) if self.grid else []

    @cached_property
    def choice(self) -> Choice:
        return choose([column.contender for column in self.columns])

    @property
    def chosen(self) -> Column | None:
        return next((column for column in self.columns if column.name == self.choice.name), None)

    def is_due(self, group: str) -> bool:
        """Whether measuring the group would make anything, and no job is about to."""
        if not self.columns or any(group in job.arguments["groups"] for job in self.jobs):
            return False
        if group == GRID:
            return self.grid is None or bool(self.grid_staleness)
        return any(column.is_due(group) for column in self.columns)

    def _flags_elsewhere(self, corpora: Sequence[UUID]) -> dict[UUID, list[str]]:
        """Of generators' corpora, whose leakage every comparison seeks in the same notes."""
        groups = [name for name, group in GROUPS.items() if group.topic == "leakage"]
        rows = Measurement.objects.filter(candidate__corpus__in=corpora, group__in=groups)
        found: dict[UUID, dict[str, None]] = {}
        for corpus, figures in rows.exclude(comparison=self.comparison).values_list("candidate__corpus", "figures"):
            titles = (figure.title for figure in Result.from_dict(figures).figures if figure.flagged)
            found.setdefault(corpus, {}).update(dict.fromkeys(titles))
        return {corpus: list(titles) for corpus, titles in found.items()}

    @cached_property
    def _measurements(self) -> list[Measurement]:
        return list(self.comparison.measurements.filter(group__in=TITLES).select_related("provenance").defer("places"))


def names_of(candidates: Sequence[Candidate]) -> list[str]:
    """Corpora may share a name, and in a table each needs its own."""
    taken = [REAL]
    for candidate in candidates:
        numbered = (f"{candidate.name} ({number})" for number in range(2, len(taken) + 2))
        taken.append(next(name for name in (candidate.name, *numbered) if name not in taken))
    return taken[1:]
