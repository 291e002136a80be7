from typing import Any

from django import forms
from django.db.models import QuerySet

from apps.accounts.models import User
from apps.annotation import access as reach
from apps.annotation.core.guidelines import Advice
from apps.annotation.models import Assignment, Batch
from apps.annotation.services import gold, guidelines, questions
from apps.annotation.services.plans import LARGEST_BATCH, METHODS, Plan
from apps.corpora.access import reference_layers_for
from apps.corpora.forms import CorpusField, LayerField
from apps.projects.access import Access
from apps.taggers.forms import TaggerField
from apps.taggers.models import RULES_NAME, Tagger


class ShareField(forms.IntegerField):
    """Typed as a percentage, and given as a share."""

    def __init__(self, share: float, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=100, initial=round(share * 100), **kwargs)

    def clean(self, value: Any) -> float:
        return float(super().clean(value) / 100)


def _count(label: str, **kwargs: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=1, max_value=LARGEST_BATCH, **kwargs)


class PracticeForm(forms.Form):
    name = forms.CharField(max_length=200, required=False, help_text="Optional. Annotators see it.")
    size = _count("Notes", initial=5)

    def __init__(self, access: Access, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["annotators"] = forms.ModelMultipleChoiceField(
            reach.annotators_of(access),
            required=False,
            widget=forms.CheckboxSelectMultiple,
            help_text="Tick nobody to open it to every annotator, including those who join later.",
        )
        self.add_fields(access)

    def add_fields(self, access: Access) -> None:
        layers = reference_layers_for(access).filter(corpus__in=reach.original_corpora(access))
        self.fields["answers"] = LayerField(layers, label="Known gold", empty_label=None)

    def plan(self) -> Plan:
        given = self.cleaned_data
        return Plan(corpus=given["answers"].corpus, purpose=Batch.Purpose.PRACTICE, cap=given["size"], **given)


class BatchForm(PracticeForm):
    purpose = forms.ChoiceField(
        label="Its gold is for",
        choices={
            Batch.Purpose.TRAINING.value: "Training a tagger",
            Batch.Purpose.TEST.value: "Testing one. Keep a test set random and without suggestions.",
        },
        initial=Plan.purpose,
        widget=forms.RadioSelect,
    )
    size = _count("Notes", initial=50)
    cap = _count("At most, of one patient", initial=Plan.cap)
    picked = forms.ChoiceField(label="Pick", choices=METHODS, initial=Plan.picked, widget=forms.RadioSelect)
    double_share = ShareField(
        Plan.double_share, label="Annotated twice (%)", help_text="By two people, blind, to measure their agreement."
    )
    single_is_gold = forms.BooleanField(
        label="A single annotation counts as gold",
        required=False,
        initial=True,
        help_text="If not, an adjudicator also reviews every note that only one person did.",
    )
    suggestions = forms.BooleanField(
        label="Start from the tagger's suggestions",
        required=False,
        help_text="Quicker, but people overlook what the tagger overlooked.",
    )
    unassisted_share = ShareField(
        Plan.unassisted_share,
        label="Kept without suggestions (%)",
        help_text="These notes show what suggestions change, and give the tagger an unbiased score.",
    )

    def add_fields(self, access: Access) -> None:
        corpora = reach.corpora_to_annotate(access)
        names = {name: name for corpus in corpora for name, values in corpus.meta_fields.items() if values}
        self.fields["corpus"] = CorpusField(corpora, empty_label=None)
        self.fields["field"] = forms.ChoiceField(label="Stratify by", choices={"": "Choose", **names}, required=False)
        self.fields["tagger"] = TaggerField(access)

    def plan(self) -> Plan:
        return Plan(**self.cleaned_data)


class ReassignForm(forms.Form):
    """Moves one assignment, or up to `count` of somebody's, or of the queue's."""

    assignment = forms.UUIDField(required=False, widget=forms.HiddenInput)
    count = _count("How many", required=False, widget=forms.NumberInput({"placeholder": "All"}))

    def __init__(self, access: Access, batch: Batch, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        holders = User.objects.filter(id__in=Assignment.objects.filter(item__batch=batch).values("annotator"))
        for name, label, people in (("source", "From", holders), ("to", "To", reach.annotators_of(access))):
            self.fields[name] = forms.ModelChoiceField(people, label=label, required=False, empty_label="The queue")
        self.order_fields(["source", "to"])
        if self["assignment"].value():
            del self.fields["source"], self.fields["count"]

    def chosen(self, movable: QuerySet[Assignment]) -> QuerySet[Assignment]:
        given = self.cleaned_data
        return (
            movable.filter(id=given["assignment"]) if given["assignment"] else movable.filter(annotator=given["source"])
        )


class RoundForm(forms.Form):
    size = _count("Notes in the next batch")
    picked = forms.ChoiceField(label="Pick", choices=METHODS)

    def __init__(self, last: Batch, data: Any = None) -> None:
        super().__init__(data, initial={"size": last.size, "picked": last.picked})
        usable = {name: title for name, title in METHODS.items() if name != "stratified" or last.field}
        self.fields["picked"].choices = usable  # type: ignore[attr-defined]


class AnswerForm(forms.Form):
    answer = forms.CharField(label="Your answer", max_length=questions.LONGEST, widget=forms.Textarea({"rows": 3}))


class FreezeForm(forms.Form):
    purpose = forms.ChoiceField(choices=[(purpose.value, purpose.label) for purpose in gold.PURPOSES])
    comment = forms.CharField(max_length=300, required=False)

    def __init__(self, access: Access, *args: Any) -> None:
        super().__init__(*args)
        self.fields["corpus"] = CorpusField(reach.annotated_corpora(access))


class SearcherField(forms.ModelChoiceField[Tagger]):
    def label_from_instance(self, obj: Tagger) -> str:
        return obj.name


class SearchForm(forms.Form):
    def __init__(self, access: Access, *args: Any) -> None:
        super().__init__(*args)
        self.fields["tagger"] = SearcherField(reach.searchers_for(access), required=False, empty_label=RULES_NAME)


class Prose(forms.CharField):
    """Browsers send line ends as CRLF, which would make every saved text differ from the one before."""

    def __init__(self, label: str, initial: str, rows: int) -> None:
        widget = forms.Textarea({"rows": rows})
        super().__init__(label=label, initial=initial, required=False, max_length=guidelines.LONGEST, widget=widget)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class GuidelinesForm(forms.Form):
    based_on = forms.IntegerField(widget=forms.HiddenInput)
    comment = forms.CharField(label="What changed, and why", max_length=300, required=False)

    def __init__(self, guide: guidelines.Guide, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.labels = [section.label for section in guide.sections]
        self.fields["general"] = Prose("General advice", guide.general, 12)
        for section in guide.sections:
            self.fields[f"rule-{section.label.id}"] = Prose("Rule", section.advice.rule, 3)
            self.fields[f"examples-{section.label.id}"] = Prose("Examples", "\n".join(section.advice.examples), 3)

    def sections(self) -> list[tuple[Any, ...]]:
        return [(label, self[f"rule-{label.id}"], self[f"examples-{label.id}"]) for label in self.labels]

    def edits(self) -> dict[str, Any]:
        given = self.cleaned_data
        labels = {
            label.name: Advice(
                given[f"rule-{label.id}"], [line for line in given[f"examples-{label.id}"].split("\n") if line.strip()]
            )
            for label in self.labels
            if f"rule-{label.id}" in self.data  # A label that was added since the form was opened keeps its advice.
        }
        return {"labels": labels} | {name: given[name] for name in ("based_on", "general", "comment")}
