from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.attacks import charts, services
from apps.attacks.access import accusations_for, at_risk_in, attacks_for, record_accusations
from apps.attacks.core.linkage.attack import SMALL_GROUP
from apps.attacks.core.linkage.inference import Source
from apps.attacks.core.parrot.attack import ATTACKERS
from apps.attacks.forms import LinkageForm, ParrotForm
from apps.attacks.models import Attack
from apps.attacks.reports import combination
from apps.attacks.tables import send_table, tables_of
from apps.attacks.verdicts import LOWER_BOUND
from apps.base.forms import posted, refusals_on
from apps.base.templatetags.figures import counted
from apps.corpora.core.kinds import Kind
from apps.jobs.models import UNFINISHED
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.releases.access import releases_for
from apps.taggers.confined import changed, model_folders
from apps.taggers.core.engines import ENGINES

_PAGE, _COMBINATIONS_SHOWN = 20, 10


@project_view(get=OVERSEERS)
def release_attacks(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    done = attacks_for(access).filter(release=release).defer("figures")
    kinds = [services.PARROT, services.LINKAGE]
    context = {
        "release": release,
        "page": Paginator(done, _PAGE).get_page(request.GET.get("page")),
        "running": access.project.jobs.filter(kind__in=kinds, state__in=UNFINISHED, arguments__release=str(release.id)),
        "no_parrot": services.why_no_parrot(release),
        "no_linkage": services.why_no_linkage(release),
        "lower_bound": LOWER_BOUND,
    }
    return render(request, "attacks/release.html", context)


@project_view(get=MANAGERS, post=MANAGERS)
def new_parrot(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release, form = get_object_or_404(releases_for(access), id=release_id), ParrotForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            return redirect(services.start_parrot(actor=access.user, release=release, **form.cleaned_data))
    context = {"release": release, "form": form, "model_folders": model_folders}
    return render(request, "attacks/new_parrot.html", context | {"refusal": services.why_no_parrot(release)})


@project_view(get=MANAGERS, post=MANAGERS)
def new_linkage(request: HttpRequest, access: Access, release_id: UUID) -> HttpResponse:
    release = get_object_or_404(releases_for(access), id=release_id)
    form = LinkageForm(release, posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            return redirect(services.start_linkage(actor=access.user, release=release, **form.given))
    context = {"release": release, "form": form, "model_folders": model_folders}
    return render(request, "attacks/new_linkage.html", context | {"refusal": services.why_no_linkage(release)})


@project_view(get=OVERSEERS)
def attack_page(request: HttpRequest, access: Access, attack_id: UUID) -> HttpResponse:
    attack = get_object_or_404(attacks_for(access), id=attack_id)
    own = _parrot(request, access, attack) if attack.method == Attack.Method.PARROT else _linkage(attack)
    context = {"attack": attack, "figures": attack.figures, "tables": tables_of(attack), "lower_bound": LOWER_BOUND}
    return render(request, f"attacks/{attack.method}.html", context | own)


@project_view(get=MANAGERS)
def table(request: HttpRequest, access: Access, attack_id: UUID, table: str) -> HttpResponseBase:
    return send_table(access, get_object_or_404(attacks_for(access), id=attack_id), table)


@project_view(post=MANAGERS)
def leave_out(request: HttpRequest, access: Access, attack_id: UUID) -> HttpResponse:
    attack, chosen = get_object_or_404(attacks_for(access), id=attack_id), request.POST.getlist("notes")
    if not (patients := [one for one in at_risk_in(attack) if str(one.note.uid) in chosen]):
        messages.error(request, "Choose at least one patient to leave out.")
        return redirect(f"{attack.get_absolute_url()}#at-risk")
    services.leave_out(actor=access.user, attack=attack, patients=patients)
    said = f"The opt-out list now holds the {counted(len(patients), 'patient')} that you chose."
    messages.success(request, f"{said} Make a new version to leave them out.")
    newest = attack.release.in_series().filter(delivery=attack.release.delivery).last() or attack.release
    return redirect("releases:fixes", access.project.id, newest.id)


def _parrot(request: HttpRequest, access: Access, attack: Attack) -> dict[str, Any]:
    figures, asked, settings = attack.figures, request.GET.get("attacker", ""), attack.settings
    attacker = asked if asked in ATTACKERS else figures["strongest"]
    own = figures["attackers"][attacker]
    page = Paginator(accusations_for(access, attack).filter(attacker=attacker), _PAGE).get_page(request.GET.get("page"))
    record_accusations(access, attack, page)
    return {
        "engine": ", ".join([ENGINES[settings["engine"]].title, *changed(settings["engine"], settings["settings"])]),
        "attackers": [(name, *about, figures["attackers"][name]) for name, about in ATTACKERS.items()],
        "attacker": attacker,
        "kinds": [(kind.caption, own["by_kind"][kind]) for kind in Kind if kind in own["by_kind"]],
        "accused": own["leaks_exposed"] + own["surrogates_accused"],
        "page": page,
        "charts": charts.parrot_charts(figures, attacker),
    }


def _linkage(attack: Attack) -> dict[str, Any]:
    figures, attributes = attack.figures, attack.figures["attributes"]
    sources = [source for source in Source if source in attributes[0]["by_source"]]
    context = {
        "sources": sources,
        "attributes": [(one, [one["by_source"][source] for source in sources]) for one in attributes],
        "sizes": [(size, [one["by_size"][at] for one in attributes]) for at, size in enumerate(figures["sizes"])],
        "small_group": SMALL_GROUP,
    }
    if not (linkage := figures["linkage"]):
        return context | {"charts": charts.inference_charts(figures)}
    at_risk = list(at_risk_in(attack))
    listed = attack.project.opt_outs.filter(patient__in=[one.patient for one in at_risk])
    best = sorted(linkage["combinations"], key=lambda row: (row["k"] not in linkage["chosen"], -row["chance"]))
    return context | {
        "linkage": linkage,
        "chosen": [combination(figures, ks) for ks in linkage["chosen"]],
        "best": best[:_COMBINATIONS_SHOWN],
        "at_risk": at_risk,
        "left_out": set(listed.values_list("patient", flat=True)),
        "charts": charts.inference_charts(figures) | charts.linkage_charts(figures),
    }
