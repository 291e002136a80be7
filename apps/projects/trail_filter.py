"""Choosing entries of the audit trail, for its page, its API and its files."""

import re
from collections.abc import Mapping
from datetime import datetime, time
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from apps.accounts.models import User
from apps.audit.actions import CAPTIONS
from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.base.queries import distinct_values

_ID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_DAY = forms.DateInput({"type": "date"})


class TrailFilter(forms.Form):
    person = forms.UUIDField(required=False, widget=forms.Select)
    action = forms.CharField(required=False, max_length=64, widget=forms.Select)
    since = forms.DateField(label="From", required=False, widget=_DAY)
    until = forms.DateField(label="To", required=False, widget=_DAY)
    object = forms.CharField(
        label="About", required=False, max_length=500, widget=forms.TextInput({"placeholder": "An id, or a link"})
    )

    def __init__(self, project: UUID | None, data: Mapping[str, Any]) -> None:
        """With no `project`, it is the site's own trail."""
        super().__init__(data)
        self.trail = Entry.objects.filter(project=project)

    def offer_choices(self) -> None:
        """The people and actions that this trail holds, so that someone who has left can still be chosen."""
        people = User.objects.filter(id__in=distinct_values(self.trail, "actor")).values_list("id", "name")
        names = distinct_values(self.trail, "action")
        actions = sorted(((name, CAPTIONS.get(name, name)) for name in names), key=lambda one: one[1])
        fields: dict[str, Any] = self.fields
        fields["person"].widget.choices = [("", "Anyone"), *people]
        fields["action"].widget.choices = [("", "Any"), *actions]

    def clean_object(self) -> UUID | None:
        typed = self.cleaned_data["object"]
        if typed and not _ID.search(typed):
            raise forms.ValidationError("Give a whole id, or paste the address of the thing's page.")
        return UUID(_ID.findall(typed)[-1]) if typed else None

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        for name, day in (("since", since), ("until", until)):
            if day and not 1970 <= day.year < 9999:
                self.add_error(name, "Give a year from 1970 on.")
        if since and until and since > until:
            self.add_error("until", "This is before the first day.")

    def selection(self) -> dict[str, Any]:
        if not self.is_valid():
            name, errors = next(iter(self.errors.items()))
            raise ClinSynthError(f"The filter “{name}” cannot be used. {errors[0]}")
        return {name: value for name, value in self.cleaned_data.items() if value}

    def entries(self) -> QuerySet[Entry]:
        """Days are whole, and in the site's time zone."""
        given, entries = self.selection(), self.trail
        if "person" in given:
            entries = entries.filter(actor=given["person"])
        if "action" in given:
            entries = entries.filter(action=given["action"])
        for name, lookup, moment in (("since", "at__gte", time.min), ("until", "at__lte", time.max)):
            if name in given:
                entries = entries.filter(**{lookup: timezone.make_aware(datetime.combine(given[name], moment))})
        if thing := given.get("object"):  # A note that was seen in a list is named only among the details.
            named = Q(target=thing) | Q(written__contains=str(thing))
            entries = entries.alias(written=Cast("details", TextField())).filter(named)
        return entries
