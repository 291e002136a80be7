from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from apps.base.core.errors import ClinSynthError
from apps.corpora.access import reference_layers_for
from apps.corpora.forms import LayerField
from apps.lab.core.design import DEFAULT_FOLDS, FOLDS_FOR_ITERATIONS, MOST_FOLDS
from apps.lab.models import Analysis
from apps.lab.plans import MOST_CONTENDERS, Contender, Plan
from apps.projects.access import Access
from apps.taggers.access import taggers_for
from apps.taggers.core.engines import ENGINES
from apps.taggers.engine_forms import EngineForm
from apps.taggers.models import Tagger


class ContenderForm(EngineForm):
    def __init__(self, number: int, taggers: dict[str, Tagger], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, prefix=str(number), **kwargs)  # type: ignore[misc]
        self._taggers = taggers
        choices: list[Any] = [("", "None"), ("Engines", [(name, engine.title) for name, engine in ENGINES.items()])]
        if taggers:
            choices.append(("Your taggers, as they are", [(key, tagger.name) for key, tagger in taggers.items()]))
        self.fields["engine"] = forms.ChoiceField(label=f"Contender {number}", choices=choices, required=False)
        # An experiment measures leaks on its own folds.
        self.add_settings(ENGINES, without=["folds", "defence"])

    @property
    def contender(self) -> Contender | None:
        chosen = self.cleaned_data["engine"]
        if chosen in self._taggers:
            return Contender.of(tagger=self._taggers[chosen])
        return Contender.of(chosen, self.cleaned_data["settings"]) if chosen else None


class ExperimentForm(forms.Form):
    folds = forms.IntegerField(
        min_value=2,
        max_value=MOST_FOLDS,
        initial=DEFAULT_FOLDS,
        required=False,
        help_text="For cross-validation. A patient's notes, and notes with the same text, stay in one fold.",
    )
    by_size = forms.BooleanField(
        label="Curve by training size",
        required=False,
        help_text="Would more gold help? Each fold also trains on an eighth, a quarter and half of its patients.",
    )
    by_iteration = forms.BooleanField(
        label="Curve by iteration",
        required=False,
        help_text=f"Would longer training help? Up to {FOLDS_FOR_ITERATIONS} folds train again, scored as they go.",
    )
    use_known = forms.BooleanField(
        label="Use the patient table and the staff roster",
        required=False,
        initial=True,
        help_text="As a release does. Without them, you see what each engine finds by itself.",
    )
    name = forms.CharField(max_length=200, required=False, help_text="Optional.")

    def __init__(self, access: Access, data: QueryDict | None) -> None:
        super().__init__(data)
        layers = reference_layers_for(access)
        self.fields["gold"] = LayerField(layers, label="Score against", initial=layers.first(), empty_label=None)
        self.fields["training"] = LayerField(
            layers, label="Learn from", required=False, empty_label="The same notes, by cross-validation"
        )
        taggers = {str(tagger.id): tagger for tagger in taggers_for(access)}
        usual = [name for name in ("rules", "crf") if access.project.language in ENGINES[name].languages]
        self.contenders = [
            ContenderForm(at + 1, taggers, data, initial={"engine": usual[at] if at < len(usual) else ""})
            for at in range(MOST_CONTENDERS)
        ]

    def clean(self) -> None:
        if not all(form.is_valid() for form in self.contenders):
            raise forms.ValidationError([error for form in self.contenders for error in form.problems])
        if self.errors:
            return
        given = {name: value for name, value in self.cleaned_data.items() if name != "name" and value is not None}
        try:
            contenders = [contender for form in self.contenders if (contender := form.contender)]
            self.plan = Plan(contenders=contenders, **given)
        except ClinSynthError as error:
            raise forms.ValidationError(str(error)) from error


class AnalysisField(forms.ModelChoiceField[Analysis]):
    def label_from_instance(self, obj: Analysis) -> str:
        return f"{obj.name} ({obj.experiment.name if obj.experiment else 'evaluation'}, {obj.created_at:%d %b})"


class PairForm(forms.Form):
    def __init__(self, analyses: QuerySet[Analysis], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["first"] = AnalysisField(analyses, label="Test", empty_label=None)
        self.fields["second"] = AnalysisField(analyses, label="Against", empty_label=None)
