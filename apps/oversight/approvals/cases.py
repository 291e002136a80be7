"""One request as a person sees it now, for its page and for the API."""

from dataclasses import dataclass
from functools import cached_property

from apps.accounts.models import User
from apps.exports.services import Content
from apps.oversight.approvals.asking import deciders_of
from apps.oversight.approvals.reviews import Review, review
from apps.oversight.approvals.standings import Standing, standing_of
from apps.oversight.approvals.subjects import Subject, subjects_of
from apps.oversight.core.dossier import Dossier
from apps.oversight.core.policy import Verdict
from apps.oversight.evidence import gather, hidden_from
from apps.oversight.models.requests import Request
from apps.projects.access import Access
from apps.readers.extents import external_places


@dataclass(frozen=True)
class Case:
    request: Request

    @cached_property
    def subject(self) -> Subject | None:
        return subjects_of([self.request]).get(self.request.id)

    @cached_property
    def standing(self) -> Standing:
        return standing_of(self.request, self.subject)

    @cached_property
    def review(self) -> Review | None:
        """While it is open. After that, what counts is what was frozen."""
        return review(self.request, self.subject) if self.request.is_open and self.subject else None

    @property
    def verdict(self) -> Verdict | None:
        return self.review.verdict if self.review else self.request.verdict

    @property
    def dossier(self) -> Dossier | None:
        return self.review.dossier if self.review else self.request.dossier

    @property
    def refusals(self) -> list[str]:
        void = [self.standing.sentence] if self.standing in (Standing.CHANGED, Standing.DELETED) else []
        return [*void, *(self.review.refusals if self.review else ())] if self.request.is_open else []

    @property
    def seen(self) -> str:
        return self.review.seen if self.review else ""

    @property
    def external_readers(self) -> list[str]:
        """Whom an approval of a study admits. It says nothing once the places have changed."""
        if self.request.content != Content.STUDY or not self.subject or self.standing == Standing.CHANGED:
            return []
        study = self.subject.row
        places = [place[0] for place in external_places([study])[study]]
        readers = study.readers.filter(id__in=places, withdrawn=False)
        return [reader.name for reader in readers.select_related("user", "invitation")]

    def is_hidden_from(self, access: Access) -> bool:
        """The figures would tell someone who is working blind on these notes what there is to find."""
        corpus = self.subject.measured_corpus if self.subject else None
        return bool(corpus and hidden_from(access, [corpus]))

    @cached_property
    def deciders(self) -> list[User]:
        return deciders_of(self.request, self.subject) if self.subject else []

    @cached_property
    def evidence_has_changed(self) -> bool:
        """Since the approval. That does not void it: whether to revoke it is for an officer to say."""
        corpus, frozen = self.subject and self.subject.measured_corpus, self.request.dossier
        return bool(self.standing.valid and corpus and frozen and gather(corpus).fingerprint != frozen.fingerprint)
