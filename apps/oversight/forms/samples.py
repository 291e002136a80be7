from typing import Any

from django import forms

from apps.annotation.access import annotators_of
from apps.annotation.forms import ShareField
from apps.base.forms import PercentField
from apps.oversight.core.audit_design import Goal
from apps.oversight.samples.planning import MOST_NOTES, Wish
from apps.projects.access import Access


def _automatic(label: str, placeholder: str, help_text: str) -> forms.IntegerField:
    widget = forms.NumberInput({"placeholder": placeholder})
    return forms.IntegerField(
        label=label, min_value=1, max_value=MOST_NOTES, required=False, widget=widget, help_text=help_text
    )


class SampleForm(forms.Form):
    bound = PercentField("Patients with a leak, at most (%)", least=0.001)
    leak_rate_bound = PercentField("Leak rate, at most (%)", least=0.001, required=False)
    expected = PercentField("Patients with a leak, expected (%)", required=False)
    expected_leak_rate = PercentField("Leak rate, expected (%)", required=False)
    patients = _automatic("Patients to draw", "As many as needed", "Leave this empty to size it for the bounds.")
    cap = _automatic("Notes of one patient, at most", "The least work", "A lower cap needs more patients.")
    double_share = ShareField(0, label="Annotated twice (%)", help_text="What either of the two tags counts.")

    def __init__(self, access: Access, data: Any, goal: Goal) -> None:
        shares = {
            "bound": goal.patients,
            "leak_rate_bound": goal.leak_rate,
            "expected": goal.expected,
            "expected_leak_rate": goal.expected_leak_rate,
        }
        super().__init__(data, initial={name: f"{100 * one:g}" for name, one in shares.items() if one is not None})
        self.fields["annotators"] = forms.ModelMultipleChoiceField(
            annotators_of(access),
            required=False,
            widget=forms.CheckboxSelectMultiple,
            help_text="Tick nobody to open it to all. The best are those who made none of the training gold, and have "
            "not looked at the release.",
        )


def wish_from(given: dict[str, Any]) -> Wish:
    """From the form's values, or the API's."""
    goal = Goal(given["bound"], given["leak_rate_bound"], given["expected"] or 0, given["expected_leak_rate"] or 0)
    return Wish(goal, given["cap"], given["patients"], given["double_share"])
