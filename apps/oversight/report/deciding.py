"""The report's account of the policy, the request and the decision."""

from collections.abc import Iterator

from apps.oversight.approvals.cases import Case
from apps.oversight.approvals.standings import Standing
from apps.oversight.core.dossier import MEASURES
from apps.oversight.core.policy import Finding, Outcome, Verdict
from apps.oversight.core.report.document import Block, Bullets, Cell, Column, Facts, Heading, Notice, Table, Text
from apps.oversight.core.report.typed import party, quoting, typed
from apps.oversight.evidence.overviews import fits_of, tiers_of
from apps.oversight.models import Decision
from apps.oversight.report.matters import Matter, when

_DRAFT = "It shows the evidence as it is now, which may change. It permits nothing."


def outcome(matter: Matter) -> Iterator[Block]:
    """What a reader must know first."""
    case, signed = matter.case, matter.signature
    if case is None or signed is None:
        yield Notice("Draft.", f"{case.standing.sentence if case else 'It belongs to no request.'} {_DRAFT}", "warning")
        return
    by = f"by {party(signed.created_by.name)}, privacy officer, on {when(signed.created_at)}."
    stood = "The evidence is shown as it stood then."
    if signed.kind == Decision.Kind.REJECT:
        yield Notice("Rejected", f"{by} {stood}", "bad")
        return
    title = "Approved as an exception to the policy" if signed.exceptions else "Approved"
    yield Notice(title, f"{by} {stood}", "good" if case.standing.valid and not signed.exceptions else "warning")
    if case.standing != Standing.VALID:
        yield Notice("This approval no longer holds.", case.standing.sentence, "bad")
    elif case.evidence_has_changed:
        yield Notice("The evidence has changed since.", "The risk dashboard shows it as it is now.", "warning")


def terms(case: Case) -> list[tuple[str, str]]:
    request = case.request
    rows = {
        "Recipient": party(request.recipient.name),
        "Purpose": typed(request.purpose),
        "Tier": request.get_tier_display(),
        "Legal basis claimed": request.get_basis_display(),
        "IRB number": party(request.irb_number) if request.irb_number else "None given",
        "Agreement": "Attached; its hash is in the last section" if request.agreement_sha256 else "None attached",
        "Access ends": when(request.expires_at) if request.expires_at else "",
    }
    return [(name, value) for name, value in rows.items() if value]


def mark_of(finding: Finding) -> Cell:
    if finding.outcome == Outcome.UNKNOWN:
        return Cell("Required, not known", "bad") if finding.blocks else Cell("Not known", "warning")
    return Cell("Met", "good") if finding.outcome == Outcome.MET else Cell("Not met", "bad")


def _said(finding: Finding) -> str:
    """An objection comes from another app, and may name anything."""
    return quoting(finding.sentence) if finding.key in MEASURES else typed(finding.sentence)


def _point(finding: Finding) -> str:
    return f"• {finding.title}. {_said(finding)}"


def decision(matter: Matter) -> Iterator[Block]:
    if matter.case is None:
        yield from _undecided(matter)
        return
    if verdict := matter.verdict:
        yield from _against_policy(verdict, is_frozen=matter.signature is not None)
    if refusals := matter.case.refusals:
        yield Heading("Why it cannot be approved")
        yield Bullets(tuple(map(typed, refusals)))
    if signed := matter.signature:
        yield Heading("The officer's decision")
        yield Facts(tuple(_signed(signed, verdict)))
    yield Heading("History")
    rows = tuple(
        (Cell(when(one.created_at)), Cell(party(one.created_by.name)), Cell(one.get_kind_display()), _why(one, signed))
        for one in matter.case.request.decisions.all()
    )
    yield Table((Column("When", 2.5), Column("Who", 1.8), Column("What", 1.5), Column("Reason", 3)), rows)


def _why(step: Decision, signed: Decision | None) -> Cell:
    return Cell("As above" if step == signed else typed(step.reason))


def _against_policy(verdict: Verdict, *, is_frozen: bool) -> Iterator[Block]:
    yield Heading(f"Against the policy for the tier “{verdict.tier.title}”{', as it stood' * is_frozen}")
    rows = tuple((Cell(one.title), mark_of(one), Cell(_said(one))) for one in verdict.findings)
    yield Table((Column("Point", 2), Column("Outcome", 1.5), Column("Why", 5)), rows)


def _signed(signed: Decision, verdict: Verdict | None) -> Iterator[tuple[str, str]]:
    yield "Decision", signed.get_kind_display()
    yield "By", f"{party(signed.created_by.name)}, who confirmed their identity again to sign"
    yield "When", when(signed.created_at)
    yield "Reason", typed(signed.reason)
    if signed.exceptions and verdict:
        yield "Exceptions", "\n".join(map(_point, verdict.blocking))
        yield "Justification", typed(signed.justification)
    elif signed.kind == Decision.Kind.APPROVE:
        yield "Exceptions", "None"


def _undecided(matter: Matter) -> Iterator[Block]:
    assert matter.corpus is not None
    assert matter.dossier is not None
    yield Text(
        "This report records no decision. Each request has a report of its own, with its recipient and its officer's "
        "decision. The evidence stands as follows against the project's policy today."
    )
    rows = tuple(
        (
            Cell(fit.verdict.tier.title),
            Cell("Met", "good") if fit.meets else Cell("Not met", "bad"),
            Cell("\n".join([*filter(None, [fit.bar]), *map(_point, fit.verdict.blocking)])),
        )
        for fit in fits_of(matter.corpus, matter.dossier, tiers_of(matter.project))
    )
    yield Table((Column("Tier", 1.6), Column("Outcome", 1.1), Column("What stands in the way", 6)), rows)
