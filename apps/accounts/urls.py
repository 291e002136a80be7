from django.contrib.auth.views import LogoutView
from django.urls import path

from apps.accounts.middleware import before_enrolment
from apps.accounts.views import administering, entering, own, single_sign_on, two_factor

urlpatterns = [
    path("sign-in/", entering.SignIn.as_view(), name="sign-in"),
    path("sign-in/code/", entering.code, name="code"),
    path("sign-in/forgotten/", entering.forgotten, name="forgotten"),
    path("sign-in/reset/<uidb64>/<token>/", entering.Reset.as_view(), name="reset"),
    path("sign-in/provider/", single_sign_on.leave, name="provider"),
    path("sign-in/provider/return/", single_sign_on.come_back, name="provider-return"),
    path("sign-out/", before_enrolment(LogoutView.as_view(next_page="accounts:sign-in")), name="sign-out"),
    path("account/", own.account, name="account"),
    path("account/email/", own.email, name="email"),
    path("account/password/", own.password, name="password"),
    path("account/provider/", single_sign_on.link, name="link"),
    path("account/tokens/<uuid:token_id>/revoke/", own.revoke_token, name="revoke-token"),
    path("account/two-factor/", two_factor.two_factor, name="two-factor"),
    path("administration/accounts/<uuid:user_id>/active/", administering.set_active, name="set-active"),
    path("administration/accounts/<uuid:user_id>/recover/", administering.recover, name="recover"),
    path("administration/two-factor/", administering.two_factor_rule, name="two-factor-rule"),
]
