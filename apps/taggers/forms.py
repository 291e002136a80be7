from typing import Any

from django import forms

from apps.base.forms import PercentField
from apps.corpora.access import corpora_for, reference_layers_for
from apps.corpora.core.kinds import Kind
from apps.corpora.forms import CorpusField, LayerField
from apps.projects.access import Access
from apps.taggers.access import taggers_for
from apps.taggers.models import RULES_NAME, Tagger, TrainingSet


class TaggerField(forms.ModelChoiceField[Tagger]):
    """A trained tagger, the newest by default, or `None` for the built-in rules."""

    def __init__(self, access: Access, **kwargs: Any) -> None:
        taggers = taggers_for(access)
        super().__init__(taggers, required=False, empty_label=RULES_NAME, initial=taggers.first(), **kwargs)

    def label_from_instance(self, obj: Tagger) -> str:
        return obj.name


class BudgetSlider(forms.NumberInput):
    """A number, and a slider over the curve of the tagger that the same form's `tagger` or `spans` names."""

    template_name = "taggers/budget_slider.html"


class BudgetField(PercentField):
    def __init__(self) -> None:
        super().__init__(
            label="Leak budget (%)",
            required=False,
            widget=BudgetSlider,
            least=0.001,
            help_text="Optional. The tagger also tags what it is unsure of, until the upper bound of its leak rate is "
            "within this share of identifiers. That costs some harmless words.",
        )


class BudgetForm(forms.Form):
    """What the slider asks about."""

    max_leak_rate = BudgetField()
    kinds = forms.TypedMultipleChoiceField(choices=[(kind, kind) for kind in Kind], coerce=Kind, required=False)

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["tagger"] = TaggerField(access)


class EvaluationForm(forms.Form):
    max_leak_rate = BudgetField()

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        layers = reference_layers_for(access)
        unseen = layers.exclude(id__in=TrainingSet.objects.filter(tagger__in=taggers_for(access)).values("layer"))
        self.fields["tagger"] = TaggerField(access)
        self.fields["gold"] = LayerField(
            layers,
            label="Score against",
            initial=unseen.last(),
            help_text="Annotated notes of patients whom the tagger was not trained on.",
        )
        self.order_fields(["tagger", "gold"])


class TaggingForm(forms.Form):
    max_leak_rate = BudgetField()

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["tagger"] = TaggerField(access)
        self.fields["corpus"] = CorpusField(corpora_for(access))
        self.order_fields(["tagger", "corpus"])
