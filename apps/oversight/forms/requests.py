from typing import Any

from django import forms
from django.utils.html import format_html

from apps.accounts.forms import password_field
from apps.oversight.approvals import agreements, asking
from apps.oversight.approvals.access import recipients_for
from apps.oversight.approvals.asking import LONGEST_TEXT, Terms
from apps.oversight.approvals.grounds import why_not
from apps.oversight.approvals.subjects import Subject
from apps.oversight.core.bases import Basis
from apps.oversight.core.policy import FIT_FOR_THE_PUBLIC, INTERNAL, PARTNER, PUBLIC, TIERS
from apps.oversight.models.requests import Recipient, Request
from apps.projects.access import Access

_TIERS = {
    INTERNAL: "People of your own institution, on its systems.",
    PARTNER: "Another organisation, bound by a signed agreement.",
    PUBLIC: "Anyone, under no agreement.",
}


def text_field(label: str, help_text: str = "", *, required: bool = True) -> forms.CharField:
    widget = forms.Textarea({"rows": 3})
    return forms.CharField(label=label, help_text=help_text, required=required, max_length=LONGEST_TEXT, widget=widget)


def _password() -> forms.CharField:
    field = password_field()
    field.help_text = "It signs this in your name."
    return field


def _explained(title: str, meaning: str) -> str:
    return format_html('<span><strong>{}</strong> <span class="muted">{}</span></span>', title, meaning)


class RecipientField(forms.ModelChoiceField[Recipient]):
    def label_from_instance(self, obj: Recipient) -> str:
        return obj.name


class RecipientForm(forms.Form):
    name = forms.CharField(max_length=200)
    contact = forms.CharField(max_length=300, required=False)


class ContactForm(forms.Form):
    contact = forms.CharField(max_length=300, required=False, help_text="Who answers for the data, and where.")


class SubjectForm(forms.Form):
    content = forms.CharField()
    subject = forms.UUIDField()
    layer = forms.UUIDField(required=False)


class TermsForm(forms.Form):
    recipient = RecipientField(None, required=False, empty_label="A new recipient")
    recipient_name = forms.CharField(label="New recipient's name", max_length=200, required=False)
    recipient_contact = forms.CharField(label="Their contact (optional)", max_length=300, required=False)
    purpose = text_field("Purpose", "What they will do with it. Name no patient here.")
    tier = forms.ChoiceField(label="Tier of recipient", widget=forms.RadioSelect)
    basis = forms.ChoiceField(label="Legal basis", widget=forms.RadioSelect)
    irb_number = forms.CharField(label="IRB number", max_length=100, required=False, help_text="If there is one.")
    agreement = forms.FileField(
        required=False,
        widget=forms.FileInput({"accept": ",".join(agreements.SUFFIXES)}),
        help_text=f"Needed for a partner and for a limited data set. A document or a scan, of up to "
        f"{agreements.LARGEST_MB} MB.",
    )
    comment = text_field("What you changed (optional)", required=False)

    def __init__(self, access: Access, subject: Subject, *args: Any, amends: Request | None = None, **more: Any):
        super().__init__(*args, **more)
        self.access = access
        fields: dict[str, Any] = self.fields
        fields["recipient"].queryset = recipients_for(access)
        tiers = [key for key in TIERS if key != PUBLIC or subject.content in FIT_FOR_THE_PUBLIC]
        fields["tier"].choices = [(key, _explained(TIERS[key], _TIERS[key])) for key in tiers]
        reasons = {basis: " ".join(why_not(subject, basis)) for basis in Basis}
        fields["basis"].choices = [
            (basis.value, _explained(basis.caption, f"Not possible here. {reason}" if reason else basis.meaning))
            for basis, reason in sorted(reasons.items(), key=lambda one: bool(one[1]))
        ]
        if amends is None:
            del self.fields["comment"]
        else:
            self.initial = {
                name: getattr(amends, name) for name in ("recipient", "purpose", "tier", "basis", "irb_number")
            }
            if amends.agreement_name:
                fields["agreement"].help_text = f"Leave this empty to keep “{amends.agreement_name}”."

    def clean(self) -> None:
        if bool(self.cleaned_data.get("recipient")) == bool(self.cleaned_data.get("recipient_name")):
            self.add_error("recipient", "Either choose a recipient, or name a new one.")

    def terms(self) -> Terms:
        """Adds the recipient if they are new, so call it in the request's transaction."""
        given, access = self.cleaned_data, self.access
        recipient = given["recipient"] or asking.add_recipient(
            actor=access.user, project=access.project, name=given["recipient_name"], contact=given["recipient_contact"]
        )
        return Terms(recipient, *(given[name] for name in ("purpose", "tier", "basis", "irb_number", "agreement")))


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=[(one, one) for one in ("approve", "reject", "return")])
    reason = text_field("Your reason", "The manager reads it, and it goes into the report. Name no patient here.")
    justification = text_field(
        "Justification for the exception",
        "Needed only to approve: why this may go although it does not meet the policy.",
        required=False,
    )
    term_days = forms.IntegerField(label="Days of access", min_value=1, required=False)
    seen = forms.CharField(required=False)
    password = _password()


class RevocationForm(forms.Form):
    reason = text_field("Your reason", "The managers read it. Name no patient here.")
    password = _password()


class WithdrawalForm(forms.Form):
    reason = text_field("Why (optional)", required=False)
