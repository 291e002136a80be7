"""What a manager can ask for, and where each thing is downloaded once it is approved."""

from collections.abc import Iterator

from django.urls import reverse

from apps.base.core.errors import Remedy
from apps.corpora.access import corpora_for, layers_for
from apps.corpora.models import Corpus, Layer
from apps.exports.services import Content, content_of
from apps.oversight.approvals.subjects import Subject
from apps.oversight.models.requests import Request
from apps.projects.access import Access
from apps.projects.models import Project
from apps.taggers.models import RuleSet, Tagger


def groups(access: Access) -> dict[str, list[tuple[str, str]]]:
    """Each thing's name and the address of its request form. A result's tables are asked for from its own page."""
    project = access.project
    corpora = [one for one in corpora_for(access).reverse() if not one.sealed]
    released = [one for one in corpora if one.origin == Corpus.Origin.RELEASED]
    imported = [one for one in corpora if one.origin == Corpus.Origin.IMPORTED]
    layers = layers_for(access).filter(corpus__in=imported, origin__in=[Layer.Origin.GOLD, Layer.Origin.IMPORTED])
    found = {
        "Releases": [Subject(Content.RELEASE, one) for one in released],
        "Synthetic notes": [Subject(content_of(one), one) for one in corpora if one.is_synthetic],
        "Studies with external readers": [Subject(Content.STUDY, one) for one in project.studies.all()],
        "Originals and gold": [
            *(Subject(Content.ORIGINALS, one) for one in imported),
            *(Subject(Content.ORIGINALS, one.corpus, one) for one in layers),
        ],
        "Models": [
            Subject(Content.MODEL, one)
            for one in (*project.taggers.defer("curve"), *RuleSet.objects.filter(project=project))
        ],
        "Keys, answer keys and crosswalks": [
            Subject(Content.KEY, project),
            Subject(Content.CROSSWALK, project),
            *(Subject(content, one) for one in released for content in (Content.ANSWER_KEY, Content.CROSSWALK)),
        ],
    }
    return {title: [(one.name, one.ask_url(project)) for one in own] for title, own in found.items() if own}


def ways_to_get(request: Request, subject: Subject) -> Iterator[Remedy]:
    """Where to use this approval."""

    def under(name: str, *ids: object, query: str = "") -> str:
        return f"{reverse(name, args=[request.project_id, *ids])}?approval={request.id}{query}"

    row, release, spans = subject.row, subject.release, f"&layer={request.layer_id or 'none'}"
    if subject.content == Content.RELEASE or subject.is_patient_table:
        return  # The first leaves as the register's copy, and the second only through the API.
    if release and subject.content == Content.ANSWER_KEY:
        yield Remedy("Download the answer key", under("releases:answer-key", release.id))
    elif release:
        for of in ("patients", "notes"):
            yield Remedy(f"Download the crosswalk of {of}", under("releases:crosswalk", release.id, query=f"&of={of}"))
    elif subject.corpus:
        yield Remedy("Choose a format and download", under("formats:export", row.id, query=spans))
    elif isinstance(row, Tagger):
        yield Remedy("Download the model", under("taggers:export", row.id))
    elif isinstance(row, Project):
        yield Remedy("Download the key", under("releases:key"))
    elif subject.content == Content.STUDY:
        yield Remedy("Open the study", subject.url)
    else:
        yield Remedy("Open its downloads", f"{subject.url}?approval={request.id}")
