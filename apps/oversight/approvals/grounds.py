"""Whether the legal basis and the tier that a request names can be true of its subject. No exception lifts these."""

from collections.abc import Iterator

from apps.exports.services import SEALED, Content
from apps.oversight.approvals.subjects import Subject
from apps.oversight.core import bases
from apps.oversight.core.bases import Basis
from apps.oversight.core.policy import FIT_FOR_THE_PUBLIC, INTERNAL, PARTNER, PUBLIC
from apps.oversight.models.requests import Request

_UNMEASURABLE = (Basis.EXPERT_DETERMINATION, Basis.IDENTIFIABLE)
_GENERATED = "A generator removes no identifiers, and may repeat what it learnt."

# What each holds that neither Safe Harbor nor a limited data set allows.
_HOLDS = {
    Content.SYNTHETIC: _GENERATED,
    Content.MODEL: "A model holds words of the notes that it learnt from, identifiers among them.",
    Content.STUDY: "A study shows notes that are known, or feared, to hold real identifiers.",
    Content.ORIGINALS: "It holds the original notes' words, identifiers among them.",
    Content.ANSWER_KEY: "It tells real identifiers from surrogates.",
    Content.CROSSWALK: "It links released notes to real patients.",
    Content.KEY: "The key gives away each patient's released id and date shift.",
}


def _is_generated(subject: Subject) -> bool:
    return bool(subject.corpus and subject.corpus.is_synthetic)


def why_not(subject: Subject, basis: Basis) -> list[str]:
    """Why this can never leave on this basis. Empty if it might."""
    if subject.content == Content.RELEASE:
        return bases.contradictions(basis, subject.release.rules) if subject.release else []
    an_expert_can_judge = _is_generated(subject) or subject.content in (Content.MODEL, Content.STUDY)
    if basis in (_UNMEASURABLE if an_expert_can_judge else [Basis.IDENTIFIABLE]):
        return []
    return [_GENERATED if _is_generated(subject) else _HOLDS[subject.content]]


def refusals(request: Request, subject: Subject) -> Iterator[str]:
    basis = Basis(request.basis)
    if subject.corpus and subject.corpus.sealed:
        yield SEALED
    if reasons := why_not(subject, basis):
        possible = " or ".join(f"“{one.caption}”" for one in Basis if not why_not(subject, one))
        yield f"This cannot leave under “{basis.caption}”. {' '.join(reasons)} It could under {possible}."
    if request.tier == PUBLIC and subject.content not in FIT_FOR_THE_PUBLIC:
        yield "This can identify patients, so it can never be made public."
    elif request.tier == PUBLIC and basis in (Basis.LIMITED_DATA_SET, Basis.IDENTIFIABLE):
        yield f"Under “{basis.caption}” it is still protected health information, so it cannot be made public."
    if not request.agreement_sha256:
        if basis == Basis.LIMITED_DATA_SET:
            yield "A limited data set needs a data use agreement. Attach it."
        elif request.tier == PARTNER:
            yield "A partner gets data under an agreement. Attach it."
    if basis == Basis.IDENTIFIABLE and request.tier != INTERNAL and not request.irb_number:
        yield "What is not de-identified leaves the institution only with an IRB's approval. Give its number."


_LEFT_TO_PEOPLE = {
    Basis.SAFE_HARBOR: "Safe Harbor is met only if every such identifier is gone, and a tagger misses some. The "
    "leak figures say how many may be left.",
    Basis.EXPERT_DETERMINATION: "ClinSynth supplies evidence, and is not the expert. It cannot tell whether a "
    "qualified person has documented the risk for this recipient.",
    Basis.LIMITED_DATA_SET: "A limited data set must hold no direct identifiers, and a tagger misses some. The leak "
    "figures say how many may be left.",
    Basis.IDENTIFIABLE: "ClinSynth cannot tell whether the authorisation, waiver or purpose covers these patients.",
}


def doubts(request: Request, subject: Subject) -> Iterator[str]:
    """What no measurement settles."""
    basis, release = Basis(request.basis), subject.release
    if subject.content == Content.RELEASE and release:
        kept = {"study_ids": release.selection.get("study_ids", 0), "meta_fields": len(release.keep_meta)}
        yield from bases.doubts(basis, release.rules, **kept)
    elif subject.measured_corpus is None:
        yield f"{_HOLDS[subject.content]} No measurement makes that safe: it rests on your trust in the recipient."
    yield _LEFT_TO_PEOPLE[basis]
    if request.tier == PUBLIC:
        yield "What is made public cannot be called back. The term limits only how long it can be downloaded."
    if not request.irb_number:
        yield "No IRB number was given."
