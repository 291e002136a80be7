"""The page for the patient. It uses fixed words and dates, since names that staff gave may be about others."""

from pathlib import Path
from typing import Any

from django.http import FileResponse
from django.template.loader import render_to_string
from django.utils import timezone

from apps.base.core.errors import ClinSynthError
from apps.disclosures.models import Erasure
from apps.disclosures.rights.erasing import holdings_after
from apps.disclosures.rights.holdings import Delivery, Holding, Kind, holdings_of
from apps.disclosures.rights.persons import Person
from apps.exports.services import Content, Export, send
from apps.projects.access import Access

_WHAT = {
    Kind.ORIGINALS: "Your notes as they were written",
    Kind.RELEASE: "A copy of your notes with the identifying details replaced",
    Kind.TAGGER: "A program that finds identifying details",
    Kind.GENERATOR: "A program that writes made-up notes",
    Kind.SYNTHETIC: "Made-up notes",
    Kind.STUDY: "A test of how well identities are hidden",
}
_MEANS = {
    Kind.ORIGINALS: "They have your name and other details. Staff who work on this project can read them.",
    Kind.RELEASE: "A program replaced or removed names, dates and similar details. It may have missed some.",
    Kind.TAGGER: "It learnt from your notes, and may hold single words from them, such as a name.",
    Kind.GENERATOR: "It learnt from your notes, and could repeat parts of them.",
    Kind.SYNTHETIC: "The program that wrote them learnt from your notes, and may have repeated parts of them.",
    Kind.STUDY: "People who agreed to confidentiality read notes with the details replaced, or made from those.",
}
_GUARANTEED = "The method used puts a mathematical limit on what this can reveal about any one person."
_SENT = {
    Content.ANSWER_KEY: "A list of where the replaced details are in your notes",
    Content.CROSSWALK: "A list that links the copy of your notes back to you",
}


def send_statement(access: Access, about: Person | Erasure) -> FileResponse:
    def write(path: Path) -> None:
        path.write_text(render_to_string("disclosures/rights/statement.html", _context(about)), encoding="utf-8")

    return send(
        Export(access, Content.RECORDS, access.project), name="where your notes are", suffix=".html", write=write
    )


def _context(about: Person | Erasure) -> dict[str, Any]:
    own: dict[str, Any]
    if isinstance(about, Erasure):
        if not about.is_done:
            raise ClinSynthError("The erasure has not finished, so there is nothing to confirm yet.")
        holdings, own = holdings_after(about), {"erased_at": about.removed_at}
    else:
        holdings = holdings_of(about.patient.project, about.notes)
        own = {"name": about.name, "opted_out": about.has_opted_out}
        own |= {"id": about.record_numbers[0] if about.record_numbers else about.ids[0]}
    return {
        **own,
        "today": timezone.now(),
        "held": [_held(one, is_erased=isinstance(about, Erasure)) for one in holdings.held],
        "sent": [_sent(one) for one in holdings.deliveries],
        "has_untold": bool(holdings.untold or holdings.untold_downloads),
    }


def _held(one: Holding, *, is_erased: bool) -> dict[str, Any]:
    means = _GUARANTEED if one.guaranteed else _MEANS[one.kind]
    if one.outside_readers:
        means += " Some of them were from outside this organisation."
    if is_erased and not one.guaranteed:
        is_model = one.kind in (Kind.TAGGER, Kind.GENERATOR)
        means = f"{means} It can no longer be given out." if is_model else "What came from you has been erased from it."
    return {"what": _WHAT[one.kind], "means": means, "made_at": one.made_at, "notes": one.notes}


def _sent(one: Delivery) -> dict[str, Any]:
    request = one.request
    return {
        "what": _SENT.get(one.content) or _WHAT[one.holding.kind],
        "recipient": request.recipient.name if request else "",
        "purpose": request.purpose if request else "",
        "shown": one.content == Content.STUDY,
        "days": list(dict.fromkeys(timezone.localdate(at) for at in one.times)),
        "until": request.expires_at if request and request.state == request.State.APPROVED else None,
        "was_revoked": bool(request and request.state != request.State.APPROVED),
        "destroyed_at": one.destroyed_at,
    }
