"""A person's own account."""

from uuid import UUID

from django.conf import settings
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from apps.accounts import provider, second_factor, services
from apps.accounts.authentication import signed_in
from apps.accounts.confirming import confirm_password
from apps.accounts.forms import EmailForm, NewPasswordForm, PasswordForm, TokenForm
from apps.accounts.views.single_sign_on import was_just_vouched_for
from apps.base.forms import posted, refusals_on


@require_http_methods(["GET", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user, secret = signed_in(request), None
    form = TokenForm(posted(request))
    if form.is_valid():
        _, secret = services.create_token(user=user, **form.cleaned_data)
        form = TokenForm()
    mail = {"email_form": EmailForm(initial={"email": user.email}), "site_sends_mail": settings.MAIL_NOTICES}
    ways_in = {
        "has_factor": second_factor.has_factor(user),
        "provider": provider.name(),
        "is_linked": provider.is_linked(user),
    }
    context = {"form": form, "tokens": user.tokens.all(), "secret": secret, **mail, **ways_in}
    return render(request, "accounts/account.html", context)


@require_POST
def email(request: HttpRequest) -> HttpResponse:
    user, form = signed_in(request), EmailForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            confirm_password(request, user, form.cleaned_data["password"])
            services.set_email(user=user, email=form.cleaned_data["email"])
            messages.success(request, "Your address is saved." if user.email else "You will get no mail.")
            return redirect("accounts:account")
    return render(request, "accounts/email.html", {"form": form})


@require_POST
def revoke_token(request: HttpRequest, token_id: UUID) -> HttpResponse:
    user = signed_in(request)
    services.revoke_token(actor=user, token=get_object_or_404(user.tokens, id=token_id))
    messages.success(request, "The token is revoked.")
    return redirect("accounts:account")


@require_http_methods(["GET", "POST"])
def password(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    is_vouched_for = was_just_vouched_for(request)
    if not (is_vouched_for or user.has_usable_password()):
        return redirect("accounts:provider")
    form = (NewPasswordForm if is_vouched_for else PasswordForm)(user, posted(request))
    if form.is_valid():
        with refusals_on(form):
            if not is_vouched_for:
                confirm_password(request, user, form.cleaned_data["old_password"])
            services.change_password(user=user, password=form.cleaned_data["new_password1"])
            auth.update_session_auth_hash(request, user)
            messages.success(request, "Your password is changed, and your other browsers are signed out.")
            return redirect("accounts:account")
    return render(request, "accounts/password.html", {"form": form})
