import time

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods

from apps.accounts import provider, signing_in
from apps.accounts.authentication import signed_in
from apps.accounts.confirming import confirm_password
from apps.accounts.forms import ConfirmationForm
from apps.accounts.models import User
from apps.base.core.errors import ClinSynthError
from apps.base.forms import posted, refusals_on

# Keys of the session.
_DESTINATION, _LINKING, _VOUCHED = "after_provider", "linking_since", "vouched_for_at"


def was_just_vouched_for(request: HttpRequest) -> bool:
    return _is_recent(request.session.get(_VOUCHED, 0))


def _is_recent(moment: float) -> bool:
    return time.time() - moment < provider.FRESH_SECONDS


def _check_set_up() -> None:
    if not settings.OIDC_ISSUER:
        raise ClinSynthError("This site has no single sign-on.")


@login_not_required
@require_GET
def leave(request: HttpRequest) -> HttpResponse:
    _check_set_up()
    request.session[_DESTINATION] = request.GET.get("next", "")[:500]
    return provider.send_there(request, afresh=request.user.is_authenticated)


@login_not_required
@require_GET
def come_back(request: HttpRequest) -> HttpResponse:
    _check_set_up()
    claims, destination = provider.claims_from(request), request.session.pop(_DESTINATION, "")
    if isinstance(request.user, User) and _is_recent(request.session.pop(_LINKING, 0)):
        provider.link(user=request.user, claims=claims)
        messages.success(request, f"From now on you sign in through {settings.OIDC_NAME}.")
        return redirect("accounts:account")
    user = provider.account_of(claims)
    if user is None and (invitation_id := request.session.pop(provider.INVITED, None)):
        user, destination = provider.create_account(claims, invitation_id), ""  # It was the link, which is used up.
    if user is None:
        raise ClinSynthError(
            "No account here is linked to that one. If you have an account, sign in with its password and link it on "
            "your account page. If not, ask your project's manager for an invitation link."
        )
    if not user.is_active:
        raise ClinSynthError("This account is deactivated. Ask an administrator.")
    if user != request.user:
        return signing_in.first_step_passed(request, user, destination)
    if not provider.is_fresh(claims):
        raise ClinSynthError(
            f"{settings.OIDC_NAME} did not say that you have just signed in. Ask an administrator for a link that "
            "sets your password."
        )
    request.session[_VOUCHED] = time.time()
    return redirect("accounts:password")


@require_http_methods(["GET", "POST"])
def link(request: HttpRequest) -> HttpResponse:
    _check_set_up()
    form, context = ConfirmationForm(posted(request)), {"provider": settings.OIDC_NAME}
    if form.is_valid():
        with refusals_on(form):
            confirm_password(request, signed_in(request), form.cleaned_data["password"])
            request.session[_LINKING] = time.time()
            # Not a redirect: the content policy lets no form lead to another site.
            response = render(request, "accounts/link.html", context)
            response["Refresh"] = f"0; url={reverse('accounts:provider')}"
            return response
    return render(request, "accounts/link.html", {"form": form, **context})
