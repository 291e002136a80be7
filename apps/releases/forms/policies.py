from dataclasses import replace
from typing import Any

from django import forms
from django.utils.html import format_html

from apps.corpora.core.kinds import Kind
from apps.releases.describing import DATE_ORDER_TITLES
from apps.surrogates.core.policies import DATE_ORDERS, GENERALISABLE, MOST_AGE_JITTER, REPEATS, Action, Policy

OPTIONS = ("repeats", "age_jitter", "fold_ages", "date_order", "random_ids")


class PolicyForm(forms.Form):
    title = forms.CharField(max_length=100)
    description = forms.CharField(max_length=300, required=False, help_text="Shown wherever the policy is chosen.")
    repeats = forms.ChoiceField(
        label="Repeated mentions",
        choices={
            name: format_html(
                '{}. {}<span class="help cost">The cost: {}</span>', mode.title, mode.description, mode.cost
            )
            for name, mode in REPEATS.items()
        },
        widget=forms.RadioSelect,
    )
    age_jitter = forms.IntegerField(
        label="Jitter ages by up to this many years",
        min_value=0,
        max_value=MOST_AGE_JITTER,
        required=False,
        help_text="A patient's age and birth date move together. With 0, the action for Age decides.",
    )
    fold_ages = forms.BooleanField(label="Fold ages over 89 into 90 or older", required=False)
    date_order = forms.ChoiceField(
        label="Order of day and month", choices={order: DATE_ORDER_TITLES[order] for order in DATE_ORDERS}
    )
    random_ids = forms.BooleanField(
        label="Draw released ids at random",
        required=False,
        help_text="Safe Harbor needs this. Ids that are derived from the key need Expert Determination.",
    )

    def __init__(self, base: Policy, data: Any = None, *, is_copy: bool) -> None:
        named = {} if is_copy else {"title": base.title, "description": base.description}
        super().__init__(data, initial={**named, **{name: getattr(base, name) for name in OPTIONS}})
        self.base = base
        for kind in Kind:
            actions = [action for action in Action if action != Action.GENERALISE or kind in GENERALISABLE]
            self.fields[f"action_{kind}"] = forms.TypedChoiceField(
                label=kind.caption,
                choices={action.value: action.capitalize() for action in actions},
                coerce=Action,
                initial=base.actions[kind].value,
            )

    @property
    def actions(self) -> list[forms.BoundField]:
        return [self[f"action_{kind}"] for kind in Kind]

    @property
    def options(self) -> list[forms.BoundField]:
        return [self[name] for name in OPTIONS]

    def policy(self) -> Policy:
        given = {**self.cleaned_data, "age_jitter": self.cleaned_data["age_jitter"] or 0}
        settings = {name: given[name] for name in ("title", "description", *OPTIONS)}
        return replace(self.base, actions={kind: given[f"action_{kind}"] for kind in Kind}, **settings)
