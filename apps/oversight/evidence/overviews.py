"""Each release or synthetic corpus with its evidence, how that stands against the policy, and its requests."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.corpora.models import Corpus
from apps.exports.services import content_of
from apps.oversight.approvals.standings import Standing, requests_by_corpus
from apps.oversight.approvals.subjects import Subject
from apps.oversight.core.differences import Difference, differences
from apps.oversight.core.dossier import Dossier
from apps.oversight.core.policy import DEFAULT_TIERS, Tier, Verdict, judge
from apps.oversight.evidence.access import hidden_from
from apps.oversight.evidence.gathering import gather_all
from apps.oversight.models import Request
from apps.projects.access import Access
from apps.projects.models import Project


@dataclass(frozen=True, slots=True)
class Fit:
    """One tier's view of a corpus. `bar` says why it cannot go there whatever its evidence."""

    verdict: Verdict
    bar: str

    @property
    def meets(self) -> bool:
        return self.verdict.passes and not self.bar


@dataclass(frozen=True, slots=True)
class Overview:
    """Someone who is to stay blind gets no `dossier` and no `fits`."""

    corpus: Corpus
    dossier: Dossier | None
    fits: list[Fit]
    requests: list[tuple[Request, Standing]]

    @property
    def met(self) -> list[Tier]:
        return [fit.verdict.tier for fit in self.fits if fit.meets]

    @property
    def standings(self) -> list[tuple[Standing, int]]:
        own = [standing for _, standing in self.requests]
        return [(standing, own.count(standing)) for standing in Standing if standing in own]

    @property
    def ask_url(self) -> str:
        return Subject(content_of(self.corpus), self.corpus).ask_url(self.corpus.project)

    def against(self, other: "Overview") -> list[Difference]:
        return differences(self.dossier, other.dossier) if self.dossier and other.dossier else []


def overviews_of(access: Access, corpora: Sequence[Corpus]) -> list[Overview]:
    hidden, tiers = hidden_from(access, corpora), tiers_of(access.project)
    dossiers = gather_all([one for one in corpora if one.id not in hidden])
    requests = requests_by_corpus(corpora)
    return [
        Overview(one, dossier, fits_of(one, dossier, tiers) if dossier else [], requests[one.id])
        for one in corpora
        for dossier in [dossiers.get(one.id)]
    ]


def tiers_of(project: Project) -> list[Tier]:
    edited = {change.key: change for change in project.policy_changes.reverse()}
    return [edited[key].tier if key in edited else tier for key, tier in DEFAULT_TIERS.items()]


def fits_of(corpus: Corpus, dossier: Dossier, tiers: Sequence[Tier]) -> list[Fit]:
    return [Fit(judge(tier, dossier), _bar(corpus, tier)) for tier in tiers]


def _bar(corpus: Corpus, tier: Tier) -> str:
    if corpus.sealed:
        return "A sealed run's notes cannot leave."
    return "" if content_of(corpus) in tier.contents else "This tier may not get this kind of data."
