"""The pages of someone who is not signed in yet."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_http_methods

from apps.accounts import provider, resetting, second_factor, signing_in
from apps.accounts.forms import CodeForm, ForgottenForm, NewPasswordForm, SignInForm
from apps.accounts.models import RecoveryCode
from apps.base.forms import posted, refusals_on
from apps.base.templatetags.figures import counted

_FEW_CODES = 3


class SignIn(auth_views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    http_method_names = ["get", "head", "post"]

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        return super().get_context_data(provider=provider.name(), **given)

    def form_valid(self, form: Any) -> HttpResponse:
        return signing_in.first_step_passed(self.request, form.get_user(), self.get_success_url())


@login_not_required
@require_http_methods(["GET", "POST"])
def code(request: HttpRequest) -> HttpResponse:
    if (waiting := signing_in.waiting(request)) is None:
        return redirect("accounts:sign-in")
    (user, destination), form = waiting, CodeForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            if signing_in.is_right_code(request, user, form.cleaned_data["code"]):
                if (left := RecoveryCode.objects.filter(factor__user=user).count()) <= _FEW_CODES:
                    messages.warning(request, f"You have {counted(left, 'recovery code')} left. Make new ones.")
                return signing_in.finish(request, user, destination)
            form.add_error("code", second_factor.WRONG)
    return render(request, "accounts/code.html", {"form": form})


@login_not_required
@require_http_methods(["GET", "POST"])
def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(posted(request)) if resetting.can_mail() else None
    if form is not None and form.is_valid():
        resetting.mail_links(form.cleaned_data["account"])
        messages.info(request, "If that account has an email address, a link is on its way. It works for a day.")
        return redirect("accounts:sign-in")
    return render(request, "accounts/forgotten.html", {"form": form})


@method_decorator(require_http_methods(["GET", "HEAD", "POST"]), name="dispatch")
class Reset(auth_views.PasswordResetConfirmView):
    template_name = "accounts/reset.html"
    form_class = NewPasswordForm

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def form_valid(self, form: Any) -> HttpResponse:
        resetting.reset_password(user=form.user, password=form.cleaned_data["new_password1"])
        messages.success(self.request, "Your password is set, and your API tokens are revoked. Sign in with it.")
        return redirect("accounts:sign-in")
