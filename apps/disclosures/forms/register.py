from typing import Any

from django import forms
from django.utils import timezone

from apps.accounts.forms import password_field
from apps.disclosures.models import Event, Stage
from apps.disclosures.register.links import MOST_DAYS, USUAL_DAYS
from apps.formats.core.writing import WRITERS
from apps.oversight.core.policy import CONTENTS
from apps.oversight.forms.requests import text_field
from apps.projects.models import Project

NO_PATIENT = "Name no patient here, and quote no identifier."
RECORDED = {kind.value: kind.label for kind in (Event.Kind.NOTICE, Event.Kind.DESTRUCTION)}


def _day(label: str, **options: Any) -> forms.DateField:
    return forms.DateField(label=label, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"), **options)


class FilterForm(forms.Form):
    recipient = forms.UUIDField(required=False)
    content = forms.ChoiceField(label="What", choices={"": "Anything", **CONTENTS}, required=False)
    stage = forms.ChoiceField(choices=[("", "Any"), *Stage.choices], required=False)
    since = _day("Approved from", required=False)
    until = _day("Approved to", required=False)
    sha256 = forms.CharField(label="A file's SHA-256", max_length=64, required=False)

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data)
        choices = [("", "Anyone"), *project.recipients.values_list("id", "name")]
        self.fields["recipient"].widget = forms.Select(choices=choices)


class CopyForm(forms.Form):
    format = forms.ChoiceField(choices={name: writer.title for name, writer in WRITERS.items()})


class LinkForm(forms.Form):
    days = forms.IntegerField(label="Days that the link lasts", min_value=1, max_value=MOST_DAYS, initial=USUAL_DAYS)


class RenewalForm(forms.Form):
    days = forms.IntegerField(label="Days of access, from today", min_value=1, max_value=100_000)
    reason = text_field("Your reason", NO_PATIENT)
    justification = text_field(
        "Justification for the exception", "Why this may go on although it does not meet the policy.", required=False
    )
    seen = forms.CharField(required=False)
    password = password_field()


class EventForm(forms.Form):
    kind = forms.ChoiceField(label="What happened", choices=RECORDED, widget=forms.RadioSelect)
    day = _day("On", initial=timezone.localdate)
    details = text_field("Who, and by what means", f"Such as “Dr Osei, by letter, reference 114”. {NO_PATIENT}")
