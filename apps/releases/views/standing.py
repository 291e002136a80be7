"""What a project keeps for all of its releases: policies, the opt-out list and the key."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.confirming import confirm_password
from apps.base.core.errors import ClinSynthError
from apps.base.forms import posted, refusals_on
from apps.corpora.core.kinds import Kind
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.releases import downloads
from apps.releases.describing import ACTIONS, options_of
from apps.releases.forms.keys import PasswordForm, SupplyForm
from apps.releases.forms.lists import OptOutForm
from apps.releases.forms.policies import PolicyForm
from apps.releases.services import keys, opt_outs, policies
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS, REPEATS


@project_view(get=OVERSEERS)
def policy_list(request: HttpRequest, access: Access) -> HttpResponse:
    listed = list(policies.policies_of(access.project).values())
    options = [options_of(policy) for policy in listed]
    context = {
        "policies": [(policy, policy.name in PRESETS) for policy in listed],
        "actions": [(kind.caption, [policy.actions[kind] for policy in listed]) for kind in Kind],
        "options": [(name, [each[name] for each in options]) for name in options[0]],
        "meanings": ACTIONS,
        "repeats": REPEATS.values(),
    }
    return render(request, "releases/policies.html", context)


@project_view(get=MANAGERS, post=MANAGERS)
def edit_policy(request: HttpRequest, access: Access, policy_id: UUID | None = None) -> HttpResponse:
    own = get_object_or_404(access.project.policies, id=policy_id) if policy_id else None
    if own and "delete" in request.POST:
        policies.delete_policy(actor=access.user, own=own)
        return redirect("releases:policies", access.project.id)
    base = own.rules if own else policies.policies_of(access.project).get(request.GET.get("from", ""), DEFAULT_POLICY)
    form = PolicyForm(base, posted(request), is_copy=own is None)
    if form.is_valid():
        with refusals_on(form):
            policies.save_policy(actor=access.user, project=access.project, policy=form.policy(), own=own)
            messages.success(request, "The policy is saved. Choose it when you make a release.")
            return redirect("releases:policies", access.project.id)
    return render(request, "releases/policy.html", {"form": form, "own": own, "base": base, "meanings": ACTIONS})


@project_view(get=OVERSEERS, post=OVERSEERS)
def opt_out_list(request: HttpRequest, access: Access) -> HttpResponse:
    form, added = OptOutForm(posted(request), request.FILES or None), None
    if form.is_valid():
        added = opt_outs.add_opt_outs(actor=access.user, project=access.project, patients=form.cleaned_data["patients"])
        form = OptOutForm()
    page = Paginator(access.project.opt_outs.select_related("created_by"), 50).get_page(request.GET.get("page"))
    return render(request, "releases/opt_outs.html", {"form": form, "added": added, "page": page})


@project_view(post=OVERSEERS)
def remove_opt_out(request: HttpRequest, access: Access, opt_out_id: UUID) -> HttpResponse:
    opt_out = get_object_or_404(access.project.opt_outs, id=opt_out_id)
    opt_outs.remove_opt_out(actor=access.user, opt_out=opt_out)
    if opt_outs.imports_skipped_since(opt_out):
        messages.warning(
            request,
            "While this patient was on the list, imports left out notes that may be theirs. Import those files again "
            "to add them.",
        )
    return redirect("releases:opt-outs", access.project.id)


@project_view(get=OVERSEERS, post=MANAGERS)
def key_page(request: HttpRequest, access: Access) -> HttpResponseBase:
    supplying = "supply" in request.POST
    export = PasswordForm(None if supplying else posted(request), auto_id="export_%s")
    supply = SupplyForm(request.POST, request.FILES) if supplying else SupplyForm()
    if (form := supply if supplying else export).is_valid():
        with refusals_on(form):
            confirm_password(request, access.user, form.cleaned_data["password"])
            if not supplying:
                return downloads.send_key(access)
            content = form.cleaned_data["file"].read(keys.LARGEST_UPLOAD)
            supplied = keys.supply_key(actor=access.user, project=access.project, content=content)
            messages.success(request, f"The project's key is {supplied.fingerprint}.")
            return redirect(request.path)
    try:
        facts, problem = keys.facts_of(access.project), ""
    except ClinSynthError as error:
        facts, problem = None, str(error)
    context = {"key": facts, "problem": problem, "used": access.project.releases.count()}
    return render(request, "releases/key.html", {**context, "export": export, "supply": supply})
