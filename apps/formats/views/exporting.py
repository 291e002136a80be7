from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from apps.base.forms import posted, refusals_on
from apps.corpora.access import corpora_for
from apps.formats import exporting
from apps.formats.core.writing import WRITERS
from apps.formats.forms.export import ExportForm
from apps.projects.access import MANAGERS, Access, project_view


@project_view(get=MANAGERS, post=MANAGERS)
def export(request: HttpRequest, access: Access, corpus_id: UUID) -> HttpResponseBase:
    corpus = get_object_or_404(corpora_for(access), id=corpus_id)
    form = ExportForm(access, corpus, posted(request), request.GET.get("layer"))
    context = {"corpus": corpus, "form": form, "why_no_spans": exporting.why_no_spans(access, corpus)}
    if form.is_valid():
        plan = form.plan()
        with refusals_on(form):
            if "download" in request.POST:
                return exporting.send_corpus(access, plan)
            context |= {"losses": exporting.losses(access, plan), "writer": WRITERS[plan.to]}
    return render(request, "formats/export.html", context)
