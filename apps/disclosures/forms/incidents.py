from django import forms

from apps.accounts.forms import password_field
from apps.disclosures.forms.register import NO_PATIENT
from apps.disclosures.models import Incident
from apps.disclosures.register.tracing import LONGEST_EXCERPT
from apps.oversight.forms.requests import text_field

# A browser may send what is typed to a spelling service, and keep it to fill the form in again.
_UNREMEMBERED = {"spellcheck": "false", "autocomplete": "off"}
LONGEST_WORDS = 200
WORDS_HELP = "The identifier alone, as the recipient has it. Only its place in the note is stored."


def _words_field(*, required: bool) -> forms.CharField:
    return forms.CharField(
        label="The words that were reported" + ("" if required else ", if you know them"),
        help_text=WORDS_HELP,
        max_length=LONGEST_WORDS,
        required=required,
        widget=forms.TextInput(_UNREMEMBERED),
    )


class TraceForm(forms.Form):
    excerpt = forms.CharField(
        label="The text that turned up",
        help_text=f"Notes or parts, in any case and spacing, up to {LONGEST_EXCERPT:,} characters. It is not stored.",
        widget=forms.Textarea({"rows": 9, **_UNREMEMBERED}),
    )


class IncidentForm(forms.Form):
    released_id = forms.CharField(
        label="The note's released id", max_length=300, help_text="As the recipient has it, or its file's name."
    )
    report = text_field("What was reported, and by whom", "Do not quote the note here.")
    words = _words_field(required=False)
    suspend = forms.BooleanField(
        label="Suspend the downloads of every copy that holds it",
        help_text="A study that shows it is put on hold for its external readers too.",
        initial=True,
        required=False,
    )


class WordsForm(forms.Form):
    words = _words_field(required=True)


class RevokeAllForm(forms.Form):
    reason = text_field("Your reason", NO_PATIENT)
    password = password_field()


class ClosingForm(forms.Form):
    outcome = forms.ChoiceField(
        label="What was found",
        choices=Incident.Outcome.choices,
        widget=forms.RadioSelect,
        help_text="If it is real, the releases that hold it stay stopped. If not, their downloads resume.",
    )
    conclusion = text_field("Your conclusion", NO_PATIENT)
