from typing import Any

from django import forms

from apps.corpora.access import layers_for
from apps.corpora.forms import CorpusField, describe_layer
from apps.corpora.models import Layer
from apps.formats.core.writing import WRITERS
from apps.projects.access import Access
from apps.releases.access import sources_for
from apps.releases.core.metadata import SHIFT_FIELD
from apps.surrogates.core.policies import DEFAULT_POLICY, PRESETS
from apps.taggers.access import taggers_for
from apps.taggers.forms import BudgetField
from apps.taggers.models import RULES_NAME


class ReleaseForm(forms.Form):
    policy = forms.TypedChoiceField(
        choices={name: f"{policy.title}. {policy.description}" for name, policy in PRESETS.items()},
        coerce=PRESETS.__getitem__,
        initial=DEFAULT_POLICY.name,
        widget=forms.RadioSelect,
    )
    max_leak_rate = BudgetField()
    name = forms.CharField(max_length=200, required=False, help_text="Optional. It also names the downloaded file.")

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        sources = sources_for(access)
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
        if fields := sorted({field for source in sources for field in source.meta_fields} - {SHIFT_FIELD}):
            self.fields["keep_meta"] = forms.MultipleChoiceField(
                label="Metadata to include",
                choices=[(field, field) for field in fields],
                required=False,
                widget=forms.CheckboxSelectMultiple,
                help_text="Dates are treated as in the text. Any other value leaves as it is, so choose no field "
                "that holds a name or a number that identifies anyone.",
            )
        self.order_fields(["source", "spans", "max_leak_rate", "policy", "keep_meta"])

    def clean(self) -> None:
        spans = self.cleaned_data.pop("spans", "")
        self.cleaned_data.update(tagger=self.taggers.get(spans), layer=self.layers.get(spans))


class DownloadForm(forms.Form):
    to = forms.ChoiceField(label="Format", choices={name: writer.title for name, writer in WRITERS.items()})
