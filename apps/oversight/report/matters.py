"""What one report is about: a corpus as it is now, or a request with the evidence that its officer saw."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils import timezone

from apps.corpora.models import Corpus
from apps.oversight.approvals.access import requests_for
from apps.oversight.approvals.cases import Case
from apps.oversight.core.dossier import Dossier
from apps.oversight.core.policy import Verdict
from apps.oversight.evidence import gather
from apps.oversight.evidence.access import check_not_hidden, shareable_for
from apps.oversight.models import Decision, Request
from apps.projects.access import Access
from apps.projects.models import Project
from apps.releases.models import Release
from apps.synthesis.models import Output


@dataclass(frozen=True)
class Matter:
    """`corpus` is `None` where it has been deleted, or where the request is for something else, such as a model."""

    project: Project
    corpus: Corpus | None
    case: Case | None = None

    @property
    def request(self) -> Request | None:
        return self.case.request if self.case else None

    @property
    def name(self) -> str:
        return self.request.subject_name if self.request else self.corpus.name if self.corpus else ""

    @cached_property
    def dossier(self) -> Dossier | None:
        return self.case.dossier if self.case else gather(self.corpus) if self.corpus else None

    @property
    def verdict(self) -> Verdict | None:
        return self.case.verdict if self.case else None

    @cached_property
    def signature(self) -> Decision | None:
        return self.request.signature if self.request else None

    @property
    def version_hash(self) -> str:
        return self.request.version_hash if self.request else self.corpus.fingerprint if self.corpus else ""

    @cached_property
    def release(self) -> Release | None:
        releases = Release.objects.select_related("source", "tagger__provenance", "layer", "provenance", "corpus")
        return releases.filter(corpus=self.corpus).first() if self.corpus else None

    @cached_property
    def output(self) -> Output | None:
        outputs = Output.objects.select_related("generator__source")
        return outputs.filter(corpus=self.corpus).first() if self.corpus else None

    @cached_property
    def originals(self) -> Corpus | None:
        """The imported corpus that all this goes back to."""
        source = self.output.generator.source if self.output else self.corpus
        release = Release.objects.filter(corpus=source).first() if source else None
        return release.source if release else source if source and source.origin == Corpus.Origin.IMPORTED else None


def matter_for(access: Access, corpus_id: UUID | None = None, request_id: UUID | None = None) -> Matter:
    if request_id:
        request = get_object_or_404(requests_for(access).prefetch_related("decisions__created_by"), id=request_id)
        matter = Matter(access.project, Corpus.objects.filter(id=request.subject_id).first(), Case(request))
    else:
        matter = Matter(access.project, get_object_or_404(shareable_for(access), id=corpus_id))
    if matter.corpus:
        check_not_hidden(access, matter.corpus)
    return matter


def when(moment: datetime) -> str:
    local = timezone.localtime(moment)
    return f"{local.day} {local:%B %Y, %H:%M %Z}"
