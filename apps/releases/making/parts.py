"""Releasing a range of patients: selected, tagged, replaced and stored, on any worker."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.corpora.models import Corpus
from apps.corpora.storing import store_notes
from apps.jobs.claims import Claim, basis_of
from apps.jobs.run import Run, Stopped
from apps.releases.making.replacing import Outcome, Replacing
from apps.releases.making.selection import Census, Selector
from apps.releases.making.spans import Failure, Spans
from apps.releases.models import AnswerKey, Finding, Plan
from apps.releases.models.review import doubt_of
from apps.releases.services.keys import describe, release_key
from apps.taggers.tagging import tagging_basis, uses_torch


@dataclass(slots=True)
class Totals:
    """What the parts of a release came to."""

    census: Census = field(default_factory=Census)
    replaced: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)
    findings: Counter[str] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)

    @classmethod
    def of(cls, results: Iterable[dict[str, Any]]) -> "Totals":
        totals = cls()
        for result in results:
            totals.census.add(result["census"])
            totals.replaced.update(result["replaced"])
            totals.kept.update(result["kept"])
            totals.findings.update(result["findings"])
            totals.failures += map(tuple, result["failures"])
        return totals

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        return {kind: {"replaced": self.replaced[kind], "kept": self.kept[kind]} for kind in self.replaced | self.kept}


class ReleaseParts:
    def __init__(self, run: Run, plan: Plan, corpus: Corpus) -> None:
        self._run, self._corpus, key = run, corpus, release_key(run.project)
        self.key, self.selector, self.spans = describe(key), Selector(plan, key, run.job.started_at), Spans(plan)
        self._replacing = Replacing(plan, key, self.spans.scheme)
        engine = self.spans.engine
        self.takes_machine = bool(engine and uses_torch(engine))
        tagging = tagging_basis(run.project, plan.tagger, engine)
        self.basis = basis_of(self.key, self.spans.scheme.kinds, tagging, self.selector.basis, self._replacing.basis)

    def __call__(self, claim: Claim) -> None:
        members, census = self.selector.select(claim.range)
        self.spans.spread(members, claim.part.left, claim.crew)
        batches = self.spans.batches(members, claim.progress)
        outcomes = [one for batch in batches for one in self._replacing(batch, members)]
        # Other parts are still tried, so that every note that fails is listed at once.
        failures = self.spans.failures + self._replacing.failures
        self.spans.failures, self._replacing.failures = [], []
        if failures and claim.is_helping:  # The fault may be this machine's, and no note's.
            claim.give_back()
            raise Stopped
        changes = [change for one in outcomes for change in one.released.replacements]
        with claim.finish(
            census=census.as_dict(),
            replaced=Counter(change.kind.value for change in changes if not change.kept),
            kept=Counter(change.kind.value for change in changes if change.kept),
            findings=Counter(finding.reason for one in outcomes for finding in one.findings),
            failures=failures,
        ):
            if not failures:
                self._store(outcomes)

    def _store(self, outcomes: Sequence[Outcome]) -> None:
        notes, sources = [one.released.note for one in outcomes], [one.original for one in outcomes]
        stored = list(zip(store_notes(self._run.job, self._corpus, notes, sources=sources), outcomes, strict=True))
        AnswerKey.objects.bulk_create(
            AnswerKey(
                note=row,
                data=[change.as_dict() for change in one.released.replacements],
                scores=one.scores,
                shift_days=one.shift_days,
                doubt=doubt_of(one.findings),
            )
            for row, one in stored
        )
        for row, one in stored:
            for finding in one.findings:
                finding.corpus, finding.note = self._corpus, row
        Finding.objects.bulk_create(finding for one in outcomes for finding in one.findings)

    def close(self) -> None:
        self.spans.close()
