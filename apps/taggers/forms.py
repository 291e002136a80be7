from typing import Any

from django import forms

from apps.corpora.access import corpora_for, reference_layers_for
from apps.corpora.forms import CorpusField, LayerField, LayersField
from apps.projects.access import Access
from apps.taggers.access import taggers_for
from apps.taggers.models import RULES_NAME, Tagger
from apps.taggers.services import TRAINABLE


class TaggerField(forms.ModelChoiceField[Tagger]):
    """A trained tagger, the newest by default, or `None` for the built-in rules."""

    def __init__(self, access: Access, **kwargs: Any) -> None:
        taggers = taggers_for(access)
        super().__init__(taggers, required=False, empty_label=RULES_NAME, initial=taggers.first(), **kwargs)

    def label_from_instance(self, obj: Tagger) -> str:
        return obj.name


class BudgetField(forms.FloatField):
    """Typed as a percentage, and given as a share."""

    def __init__(self) -> None:
        super().__init__(
            label="Leak budget (%)",
            required=False,
            min_value=0.001,
            max_value=100,
            help_text="Optional. The tagger also tags what it is unsure of, until no more than this share of "
            "identifiers leaked in its training. That costs some harmless words.",
        )

    def clean(self, value: Any) -> float | None:
        percentage = super().clean(value)
        return None if percentage is None else float(round(percentage / 100, 10))


class TrainingForm(forms.Form):
    engine = forms.ChoiceField(
        choices={name: f"{engine.title}. {engine.description}" for name, engine in TRAINABLE.items()},
        initial="crf",
        widget=forms.RadioSelect,
    )
    name = forms.CharField(max_length=200, required=False, help_text="Optional. By default, the engine and the corpus.")

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["layers"] = LayersField(
            reference_layers_for(access),
            label="Learn from",
            help_text="Leave some patients out, so that you can evaluate on notes that the tagger has never seen.",
            error_messages={"required": "Choose at least one layer."},
        )
        self.order_fields(["layers"])


class EvaluationForm(forms.Form):
    max_leak_rate = BudgetField()

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        layers = reference_layers_for(access)
        unseen = layers.exclude(id__in=taggers_for(access).values("training_sets__layer"))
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
