from django import forms

from apps.accounts.forms import password_field
from apps.disclosures.forms.register import text_field
from apps.disclosures.models import Incident
from apps.disclosures.register.tracing import LONGEST_EXCERPT


class TraceForm(forms.Form):
    excerpt = forms.CharField(
        label="The text that turned up",
        help_text=f"Notes or parts, in any case and spacing, up to {LONGEST_EXCERPT:,} characters. It is not stored.",
        # A browser may send what is typed to a spelling service, and keep it to fill the form in again.
        widget=forms.Textarea({"rows": 9, "spellcheck": "false", "autocomplete": "off"}),
    )


class IncidentForm(forms.Form):
    released_id = forms.CharField(
        label="The note's released id", max_length=300, help_text="As the recipient has it, or its file's name."
    )
    report = text_field("What was reported, and by whom", "Say where in the note it is, but do not quote it.")
    suspend = forms.BooleanField(
        label="Suspend the downloads of every copy that holds it",
        help_text="A study that shows it is put on hold for its external readers too.",
        initial=True,
        required=False,
    )


class RevokeAllForm(forms.Form):
    reason = text_field("Your reason")
    password = password_field()


class ClosingForm(forms.Form):
    outcome = forms.ChoiceField(
        label="What was found",
        choices=Incident.Outcome.choices,
        widget=forms.RadioSelect,
        help_text="If it is real, the releases that hold it stay stopped. If not, their downloads resume.",
    )
    conclusion = text_field("Your conclusion")
