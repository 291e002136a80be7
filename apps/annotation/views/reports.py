"""Agreement, and the rounds of training."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.annotation.access import REVIEWERS, gold_batches
from apps.annotation.forms import RoundForm
from apps.annotation.models import Batch
from apps.annotation.reports.agreement import agreement_report
from apps.annotation.reports.rounds import chart, rounds_of, suggestion_effect
from apps.annotation.services.batches import start_round
from apps.base.forms import posted, refusals_on
from apps.corpora.schemes import labels_of
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view


@project_view(get=REVIEWERS)
def agreement(request: HttpRequest, access: Access) -> HttpResponse:
    batches = list(gold_batches(access.project))
    batch = next((one for one in batches if str(one.id) == request.GET.get("batch")), None)
    report = agreement_report(access, batch)
    context = {
        "batches": batches,
        "batch": batch,
        "report": report,
        "by_label": sorted(report.measures.labels.items(), key=lambda row: (row[1].f1, row[0])),
        "labels": labels_of(access.project),
    }
    return render(request, "annotation/agreement.html", context)


@project_view(get=OVERSEERS, post=MANAGERS)
def rounds(request: HttpRequest, access: Access) -> HttpResponse:
    training = access.project.batches.filter(purpose=Batch.Purpose.TRAINING).select_related("corpus")
    latest = {str(batch.corpus_id): batch for batch in training}
    last = latest.get(request.GET.get("corpus", "")) or training.last()
    if last is None:
        return render(request, "annotation/rounds.html")
    form = RoundForm(last, posted(request))
    if form.is_valid():
        with refusals_on(form):
            return redirect(start_round(actor=access.user, corpus=last.corpus, **form.cleaned_data))
    found = rounds_of(access, last.corpus)
    context = {
        "corpus": last.corpus,
        "corpora": [batch.corpus for batch in latest.values()],
        "rounds": found,
        "gold_notes": sum(one.gold_notes for one in found),
        "chart": chart(found),
        "effect": suggestion_effect(access, last.corpus.batches.all()),
        "form": form,
    }
    return render(request, "annotation/rounds.html", context)
