"""All that an officer is shown of a request, and a hash of it, so that they sign only what they saw."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from apps.oversight.approvals import grounds
from apps.oversight.approvals.policies import newest_change
from apps.oversight.approvals.subjects import Subject
from apps.oversight.approvals.versions import hash_of
from apps.oversight.core.dossier import Dossier
from apps.oversight.core.policy import (
    CONTENTS,
    DEFAULT_TIERS,
    STARTING_POINTS,
    Finding,
    Outcome,
    Tier,
    Verdict,
    judge,
)
from apps.oversight.evidence import gather
from apps.oversight.models.requests import Request


@dataclass(frozen=True, slots=True)
class Objection:
    """A reason against a request, which only an officer's written exception overrides. Keep `key` fixed.

    Nothing overrides one that is `final`.
    """

    key: str
    title: str
    sentence: str
    link: str = ""
    final: bool = False


Objector = Callable[[Request], Iterable[Objection]]

OBJECTORS: list[Objector] = []


def objector(find: Objector) -> Objector:
    """Register a source of objections. It is asked for the officer's page, and again as they sign."""
    OBJECTORS.append(find)
    return find


def excepted(request: Request) -> set[str]:
    """The keys of the objections and rules that the officer overrode in approving this."""
    return {one.key for one in request.verdict.blocking} if request.verdict and request.expires_at else set()


@dataclass(frozen=True, slots=True)
class Review:
    """`refusals` stand in the way for good. `seen` changes whenever anything else here does."""

    dossier: Dossier | None
    verdict: Verdict
    refusals: list[str]
    seen: str


def review(request: Request, subject: Subject) -> Review:
    change = newest_change(request.project, request.tier)
    tier = change.tier if change else DEFAULT_TIERS[request.tier]
    dossier = gather(corpus) if (corpus := subject.measured_corpus) else None
    verdict = judge(tier, dossier) if dossier else Verdict(tier, ())
    raised = [one for find in OBJECTORS for one in find(request)]
    objections = [Finding(one.key, one.title, Outcome.FAILED, True, one.sentence, one.link) for one in raised]
    defaults = () if change else (f"Nobody has set this tier's limits yet. {STARTING_POINTS}",)
    verdict = replace(
        verdict,
        findings=(_allowed(tier, request.content), *verdict.findings, *objections),
        cautions=(*verdict.cautions, *grounds.doubts(request, subject), *defaults),
    )
    refusals = [*grounds.refusals(request, subject), *(one.sentence for one in raised if one.final)]
    shown = [request.id, request.revision, subject.version, dossier and dossier.fingerprint, verdict.as_dict()]
    return Review(dossier, verdict, refusals, hash_of("review 1", *shown, refusals))


def _allowed(tier: Tier, content: str) -> Finding:
    allowed = content in tier.contents
    sentence = f"{CONTENTS[content]} may {'' if allowed else 'not '}go to the tier “{tier.title}”."
    return Finding("content", "Kind of data", Outcome.MET if allowed else Outcome.FAILED, not allowed, sentence)
