from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.middleware import polled
from apps.base.forms import posted
from apps.budget.access import charges_for
from apps.budget.balances import balance_of
from apps.corpora.access import corpora_for
from apps.jobs.services import cancel_job
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.synthesis import services
from apps.synthesis.access import generators_for
from apps.synthesis.core.statement import describe
from apps.synthesis.forms import GeneratorForm, WritingForm, digest_of
from apps.synthesis.proposals import Outlook, offered, outlook_of
from apps.synthesis.sources import opted_out_since
from apps.taggers.confined import model_folders


@project_view(get=OVERSEERS)
def generator_list(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(generators_for(access), 25).get_page(request.GET.get("page"))
    return render(request, "synthesis/list.html", {"page": page, "balance": balance_of(access.project)})


@project_view(get=MANAGERS, post=MANAGERS)
def new_generator(request: HttpRequest, access: Access) -> HttpResponse:
    form = GeneratorForm(access, posted(request))
    if outlook := _outlook(form):
        # Budget never comes back, so a click that came before the warnings starts nothing.
        if outlook.forecast.warnings and request.POST.get("seen") != digest_of(outlook.forecast.warnings):
            form.add_error(None, "Nothing was started. Read the warnings, and start it again if you accept them.")
        else:
            with form.refusals(outlook.plan.engine):
                given = {name: form.cleaned_data[name] for name in ("name", "key")}
                return redirect(services.start_generator(actor=access.user, proposal=form.proposal(), **given))
    context = {"form": form, "model_folders": model_folders(), **_described(outlook)}
    return render(request, "synthesis/new.html", context)


@project_view(post=MANAGERS)
def estimate(request: HttpRequest, access: Access) -> HttpResponse:
    form = GeneratorForm(access, request.POST)
    return render(request, "synthesis/outlook.html", {"form": form, **_described(_outlook(form))})


@project_view(get=OVERSEERS, post=MANAGERS)
def generator_page(request: HttpRequest, access: Access, generator_id: UUID) -> HttpResponse:
    generator = get_object_or_404(generators_for(access), id=generator_id)
    form = WritingForm(generator, posted(request))
    if form.is_valid():
        with form.refusals(form.engine):
            return redirect(services.start_writing(actor=access.user, generator=generator, **form.arguments()))
    values = generator.plan.settings
    context = {
        "generator": generator,
        "form": form,
        "why_not_write": services.why_not_write(generator),
        "opted_out_since": len(opted_out_since(generator)),
        "settings": [(one.title, one.as_text(values[one.name])) for one in offered(generator.engine)],
        "seconds_for_1000": max(generator.seconds_per_note * 1000, 1),
    }
    return render(request, "synthesis/generator.html", context)


@polled
@project_view(get=OVERSEERS)
def progress(request: HttpRequest, access: Access, generator_id: UUID) -> HttpResponse:
    generator = get_object_or_404(generators_for(access), id=generator_id)
    if generator.job.is_finished and generator.charge.settled_at:
        return HttpResponseClientRefresh()
    return render(request, "synthesis/progress.html", {"generator": generator})


@project_view(get=OVERSEERS)
def statement_page(request: HttpRequest, access: Access, generator_id: UUID) -> HttpResponse:
    generator = get_object_or_404(generators_for(access), id=generator_id)
    if (statement := generator.statement) is None:
        return redirect(generator)
    context = {"generator": generator, "statement": statement, "mechanisms": list(map(describe, statement.mechanisms))}
    return render(request, "synthesis/statement.html", context | {"balance": balance_of(access.project)})


@project_view(post=MANAGERS)
def cancel(request: HttpRequest, access: Access, generator_id: UUID) -> HttpResponse:
    generator = get_object_or_404(generators_for(access), id=generator_id)
    if not generator.job.is_finished:
        cancel_job(actor=access.user, job=generator.job)
    return redirect(generator)


@project_view(post=MANAGERS)
def delete(request: HttpRequest, access: Access, generator_id: UUID) -> HttpResponse:
    services.delete_generator(actor=access.user, generator=get_object_or_404(generators_for(access), id=generator_id))
    messages.success(request, "The generator is deleted. What it cost stays in the ledger.")
    return redirect("synthesis:list", access.project.id)


@project_view(get=OVERSEERS)
def statement_of_corpus(request: HttpRequest, access: Access, corpus_id: UUID) -> HttpResponse:
    corpus = get_object_or_404(corpora_for(access), id=corpus_id)
    generator = get_object_or_404(generators_for(access), outputs__corpus=corpus)
    return redirect("synthesis:statement", access.project.id, generator.id)


@project_view(get=OVERSEERS)
def generator_of_charge(request: HttpRequest, access: Access, charge_id: UUID) -> HttpResponse:
    charge = get_object_or_404(charges_for(access), id=charge_id)
    if generator := generators_for(access).filter(charge=charge).first():
        return redirect(generator)
    messages.info(request, "That run's generator has been deleted. What it cost stays in the ledger.")
    return redirect("budget:ledger", access.project.id)


def _outlook(form: GeneratorForm) -> Outlook | None:
    if form.is_valid():
        with form.refusals(form.cleaned_data["engine"]):
            return outlook_of(form.proposal())
    return None


def _described(outlook: Outlook | None) -> dict[str, object]:
    if outlook is None:
        return {}
    forecast = outlook.forecast
    return {
        "outlook": outlook,
        "seen": digest_of(forecast.warnings),
        "seconds_for_1000": max(forecast.seconds_per_note * 1000, 1),
    }
