"""What an administrator does to other people's accounts."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from apps.accounts import provider, resetting, second_factor, services
from apps.accounts.authentication import administrator
from apps.accounts.confirming import confirm_password
from apps.accounts.forms import ConfirmationForm, RecoveryForm
from apps.accounts.models import User
from apps.base.forms import posted, refusals_on
from apps.base.links import site_link


@require_POST
def set_active(request: HttpRequest, user_id: UUID) -> HttpResponse:
    actor = administrator(request)
    user = get_object_or_404(User, id=user_id)
    services.set_active(actor=actor, user=user, active=request.POST.get("active") == "yes")
    messages.success(request, f"{user}'s account is {'active' if user.is_active else 'deactivated'}.")
    return redirect("projects:administration")


@require_http_methods(["GET", "POST"])
def recover(request: HttpRequest, user_id: UUID) -> HttpResponse:
    actor = administrator(request)
    user = get_object_or_404(User.objects.exclude(id=actor.id), id=user_id, is_active=True)
    form = RecoveryForm(posted(request), has_factor=second_factor.has_factor(user), is_linked=provider.is_linked(user))
    if form.is_valid():
        with refusals_on(form):
            confirm_password(request, actor, form.cleaned_data["password"])
            if (lost := form.cleaned_data["lost"]) == "password":
                link = site_link(request, resetting.reset_path(actor=actor, user=user))
                return render(request, "accounts/reset_link.html", {"account": user, "link": link})
            (second_factor.remove if lost == "factor" else provider.unlink)(actor=actor, user=user)
            if not (user.has_usable_password() or provider.is_linked(user)):
                messages.warning(request, f"{user} is signed out, and has no password. Make a link that sets one.")
                return redirect("accounts:recover", user.id)
            messages.success(request, f"{user} is signed out everywhere, and can now sign in without it.")
            return redirect("projects:administration")
    return render(request, "accounts/recover.html", {"account": user, "form": form})


@require_http_methods(["GET", "POST"])
def two_factor_rule(request: HttpRequest) -> HttpResponse:
    actor, required = administrator(request), second_factor.is_required()
    form = ConfirmationForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            confirm_password(request, actor, form.cleaned_data["password"])
            required = request.POST.get("required") == "yes"
            second_factor.set_required(actor=actor, required=required)
            messages.success(request, f"Two-factor sign-in is now {'required' if required else 'optional'}.")
            return redirect("projects:administration")
    without = User.objects.filter(is_active=True, second_factor=None).count()
    context = {"form": form, "required": second_factor.is_required(), "without": without}
    return render(request, "accounts/two_factor_rule.html", context)
