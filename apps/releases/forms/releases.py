from typing import Any

from django import forms
from django.db.models import Q

from apps.corpora.access import layers_for, originals_for
from apps.corpora.forms import CorpusField, describe_layer
from apps.corpora.models import Layer, PatientRow
from apps.formats.core.writing import WRITERS
from apps.projects.access import Access
from apps.releases.core import crosswalk
from apps.releases.forms.cohort import WHY_SHIFTED, CohortForm, date_field_choice, day_field, values_by_field
from apps.releases.models import Plan, Release
from apps.releases.services import starting
from apps.releases.services.policies import policies_of
from apps.surrogates.core.policies import DEFAULT_POLICY, Policy
from apps.taggers.access import taggers_for
from apps.taggers.forms import BudgetField
from apps.taggers.models import RULES_NAME


class PolicyChoice(forms.RadioSelect):
    """Tells the budget's slider which kinds each policy replaces."""

    policies: dict[str, Policy]

    def create_option(self, name: str, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **kwargs)
        option["attrs"]["data-budget-kinds"] = ",".join(self.policies[value].replaced_kinds)
        return option


class ReleaseForm(CohortForm):
    max_leak_rate = BudgetField()
    name = forms.CharField(max_length=200, required=False, help_text="Optional. It also names the downloaded file.")

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        sources = originals_for(access)
        super().__init__(sources, *args, **kwargs)
        self.taggers = {str(tagger.id): tagger for tagger in taggers_for(access)}
        annotated = layers_for(access).filter(corpus__in=sources).exclude(origin=Layer.Origin.ANNOTATOR)
        self.layers = {str(layer.id): layer for layer in annotated}
        self.fields["source"] = CorpusField(sources, label="Notes to release", initial=sources.last())
        self.fields["spans"] = forms.ChoiceField(
            label="Find the identifiers with",
            choices=[
                ("A tagger", [*((key, tagger.name) for key, tagger in self.taggers.items()), ("rules", RULES_NAME)]),
                ("A layer's spans", [(key, describe_layer(layer)) for key, layer in self.layers.items()]),
            ],
        )
        radios = PolicyChoice()
        radios.policies = policies_of(access.project)
        self.fields["policy"] = forms.TypedChoiceField(
            choices={name: f"{policy.title}. {policy.description}" for name, policy in radios.policies.items()},
            coerce=radios.policies.__getitem__,
            initial=DEFAULT_POLICY.name,
            widget=radios,
        )
        if self.meta_fields:
            self.fields["keep_meta"] = forms.MultipleChoiceField(
                label="Metadata to include",
                choices=[(field, field) for field in self.meta_fields],
                required=False,
                widget=forms.CheckboxSelectMultiple,
                help_text="Nothing else leaves. Dates are treated as in the text. Any other value leaves as it is, so "
                "choose no field that holds a name or a number that identifies anyone.",
            )
        if PatientRow.objects.filter(~Q(study_id=None, shift_days=None), project=access.project).exists():
            self.fields["use_table"] = forms.BooleanField(
                label="Take study ids and shifts from the patient table",
                initial=True,
                required=False,
                help_text="The notes then join the tables that the recipient already has. Otherwise ids and shifts "
                "are new, and you can download a crosswalk of them.",
            )

    def plan(self) -> Plan:
        given = self.cleaned_data
        return starting.plan_release(
            source=given["source"],
            tagger=self.taggers.get(given["spans"]),
            layer=self.layers.get(given["spans"]),
            policy=given["policy"],
            max_leak_rate=given["max_leak_rate"],
            keep_meta=given.get("keep_meta", ()),
            name=given["name"],
            cohort=self.cohort(),
            use_table=given.get("use_table", True),
        )


class DeliveryForm(forms.Form):
    def __init__(self, access: Access, release: Release, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.release, cohort, sources = release, release.criteria, originals_for(access)
        self.fields["source"] = CorpusField(
            sources,
            label="Take the new notes from",
            initial=starting.next_source(release),
            help_text="Notes that an earlier delivery holds are left out, even if this corpus repeats them.",
        )
        fields = list(values_by_field(sources))
        if fields and not cohort.has_window:
            self.fields["date_field"] = date_field_choice(fields)
        if fields:
            self.fields["last_day"] = day_field(
                f"Last day, by {'real' if cohort.by_real_date else 'shifted'} date",
                initial=starting.next_last_day(release),
                help_text=f"{'' if cohort.last_day else 'Optional. '}{WHY_SHIFTED}",
            )

    def plan(self) -> Plan:
        return starting.plan_delivery(self.release, **self.cleaned_data)


class DownloadForm(forms.Form):
    to = forms.ChoiceField(label="Format", choices={name: writer.title for name, writer in WRITERS.items()})


class CrosswalkForm(forms.Form):
    of = forms.ChoiceField(label="Crosswalk", choices=crosswalk.TABLES)
    to = forms.ChoiceField(label="As", choices=crosswalk.FORMATS)
