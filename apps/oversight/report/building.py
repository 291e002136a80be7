"""Puts a report together, and screens it."""

from collections.abc import Iterator

from django.utils import timezone

from apps.audit.models import Entry
from apps.oversight.approvals.deciding import APPROVED, REJECTED
from apps.oversight.core.report.document import (
    Block,
    Bullets,
    Cell,
    Column,
    Document,
    Facts,
    Heading,
    Section,
    Signature,
    Table,
    Text,
)
from apps.oversight.core.report.typed import WITHHELD, quoting, typed, typed_in
from apps.oversight.evidence import wording
from apps.oversight.report import deciding, making, results
from apps.oversight.report.matters import Matter, when
from apps.oversight.report.screening import screen_for

_EVIDENCE_ONLY = (
    "This report is evidence for a qualified person's determination. It is not that determination, and makes no "
    "finding of law: HIPAA sets no number for a risk that is very small."
)
_SCREENED = (
    "The report quotes no note and names no patient. In what people typed, anything that may be an identifier, or "
    f"that claims a finding of law, reads {WITHHELD}."
)


def document_of(matter: Matter) -> Document:
    dossier, rows = matter.dossier, making.settings(matter)
    blocks = {
        "Summary": _summary(matter),
        "Data": making.data(matter),
        "Method": making.method(matter),
        "Settings": [Facts(tuple(rows))] if rows else [],
        "Results": results.results(dossier, matter.verdict) if dossier else [Text("No measurement is on record.")],
        "Limits": results.limits(dossier),
        "Decision": deciding.decision(matter),
        "Expert's determination": _for_the_expert(),
        "Hashes": _hashes(matter),
    }
    sections = (Section(title, tuple(own)) for title, own in blocks.items())
    document = Document(
        title="Disclosure risk report",
        subject=typed(matter.name),
        reference=f"ClinSynth · version {matter.version_hash[:16]} · issued {when(timezone.now())}",
        is_draft=matter.signature is None,
        sections=tuple(section for section in sections if section.blocks),
    )
    return screen_for(matter.project, matter.originals, typed_in(document), matter.corpus)(document)


def _summary(matter: Matter) -> Iterator[Block]:
    yield from deciding.outcome(matter)
    if matter.case:
        yield Facts(tuple(deciding.terms(matter.case)))
    dossier, verdict = matter.dossier, matter.verdict
    if dossier:
        marks = {one.key: deciding.mark_of(one) for one in verdict.findings} if verdict else {}
        columns = (Column("Measure", 2.3), Column("Figure", numeric=True), Column("Bounds", 2, numeric=True))
        rows = tuple(
            (
                *map(Cell, (item.title, wording.value_of(item), wording.bounds_of(item))),
                Cell(wording.state_of(item), results.tone_of(item)),
                *([marks.get(item.key, Cell("Not weighed"))] if verdict else []),
            )
            for item in dossier
        )
        yield Table((*columns, Column("Evidence", 1.8), *([Column("Policy", 2)] if verdict else [])), rows)
    if cautions := verdict.cautions if verdict else dossier.warnings if dossier else ():
        yield Heading("To bear in mind")
        yield Bullets(tuple(map(quoting, cautions)))
    yield Text(f"{_EVIDENCE_ONLY} {_SCREENED}", small=True)


def _for_the_expert() -> Iterator[Block]:
    yield Text(
        "For the use of a qualified person who relies on this report under 45 CFR 164.514(b)(1). ClinSynth fills in "
        "nothing here.",
        small=True,
    )
    yield Signature(("Determination, or the document that records it",))
    yield Signature(("Name and qualifications", "Signature", "Date"))


def _hashes(matter: Matter) -> Iterator[Block]:
    yield Text(
        "An approval binds the version's hash, and is void for any other. Notes enter a hash by keyed digests, so a "
        "hash confirms no guess at a note's text.",
        small=True,
    )
    yield Facts(tuple((name, value) for name, value in _hash_rows(matter) if value))


def _hash_rows(matter: Matter) -> Iterator[tuple[str, str]]:
    yield "This version", matter.version_hash
    if release := matter.release:
        names = {"corpus": "Source notes", "layer": "Layer", "tagger": "Tagger", "ruleset": "Site rules"}
        for source in release.provenance.inputs:
            yield names.get(source["model"].rpartition(".")[2].lower(), "Input"), source["fingerprint"]
        yield "Key's fingerprint", release.key_fingerprint
        yield "Surrogate lists", release.key_lists
    if output := matter.output:
        yield "Generator", output.generator.fingerprint
    yield "Evidence", matter.dossier.fingerprint if matter.dossier else ""
    if request := matter.request:
        yield "Agreement (SHA-256)", request.agreement_sha256
        yield "What the officer saw", matter.signature.evidence_hash if matter.signature else ""
        signing = Entry.objects.filter(project=matter.project.id, action__in=[APPROVED.name, REJECTED.name])
        if entry := signing.filter(target=request.id).first():
            yield f"Audit entry {entry.number:,}", entry.mac
        yield "Request's id", str(request.id)
