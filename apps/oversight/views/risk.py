"""The risk dashboard, the evidence on one corpus, two corpora side by side, and the report."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.corpora.models import Corpus
from apps.oversight import report
from apps.oversight.core.dossier import RELEASED, SYNTHETIC
from apps.oversight.evidence.access import HIDDEN, check_not_hidden, shareable_for
from apps.oversight.evidence.overviews import overviews_of
from apps.oversight.forms.risk import ComparingForm
from apps.projects.access import OVERSEERS, Access, project_view

ROWS = 25
_KINDS = {"": "All", RELEASED: "Releases", SYNTHETIC: "Synthetic notes"}


@project_view(get=OVERSEERS)
def dashboard(request: HttpRequest, access: Access) -> HttpResponse:
    kind, corpora = request.GET.get("kind", ""), shareable_for(access)
    kind = kind if kind in _KINDS else ""
    page = Paginator(corpora.filter(origin=kind) if kind else corpora, ROWS).get_page(request.GET.get("page"))
    context = {"page": page, "rows": overviews_of(access, list(page)), "kinds": _KINDS, "kind": kind}
    return render(request, "oversight/risk/dashboard.html", context)


@project_view(get=OVERSEERS)
def evidence(request: HttpRequest, access: Access, corpus_id: UUID) -> HttpResponse:
    corpus = get_object_or_404(shareable_for(access), id=corpus_id)
    release = access.project.releases.filter(corpus=corpus).select_related("corrects", "correction").first()
    context = {
        "overview": overviews_of(access, [corpus])[0],
        "corpus": corpus,
        "release": release,
        "sibling": release and (release.corrected_by or release.corrects),
        "hidden": HIDDEN,
    }
    return render(request, "oversight/risk/evidence.html", context)


@project_view(get=OVERSEERS)
def compare(request: HttpRequest, access: Access) -> HttpResponse:
    is_chosen = request.GET.get("first") and request.GET.get("second")
    form = ComparingForm(access, request.GET if is_chosen else None, initial=request.GET.dict())
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        corpora: list[Corpus] = [form.cleaned_data["first"], form.cleaned_data["second"]]
        check_not_hidden(access, *corpora)
        first, second = overviews_of(access, corpora)
        context |= {
            "sides": [first, second],
            "differences": first.against(second),
            "fits": list(zip(first.fits, second.fits, strict=True)),
            "making": report.made_differently(*corpora),
        }
    return render(request, "oversight/risk/compare.html", context)


@project_view(get=OVERSEERS)
def report_page(request: HttpRequest, access: Access, **ids: UUID) -> HttpResponse:
    matter = report.matter_for(access, **ids)
    return render(request, "oversight/report/page.html", {"matter": matter, "document": report.document_of(matter)})


@project_view(get=OVERSEERS)
def report_file(request: HttpRequest, access: Access, to: str, **ids: UUID) -> FileResponse:
    return report.send_report(access, report.matter_for(access, **ids), to)
