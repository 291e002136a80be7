from typing import Any

from django import forms
from django.http import QueryDict

from apps.oversight.approvals.asking import LONGEST_TEXT
from apps.oversight.core.dossier import MEASURES, Measure, Unit
from apps.oversight.core.policy import CONTENTS, FIT_FOR_THE_PUBLIC, LONGEST_TERM, PUBLIC, Rule, Tier

_USES = {"required": "Required", "known": "Weighed if known", "no": "Not weighed"}


def _scale(measure: Measure) -> int:
    """People type shares as percentages."""
    return 100 if measure.unit == Unit.SHARE else 1


class TierForm(forms.Form):
    term_days = forms.IntegerField(
        label="Term of access, in days",
        min_value=1,
        max_value=LONGEST_TERM,
        help_text="An approval ends after this long. You can shorten it as you sign.",
    )
    contents = forms.MultipleChoiceField(
        label="What may go to this tier without an exception", required=False, widget=forms.CheckboxSelectMultiple
    )
    reason = forms.CharField(label="Why it changes", max_length=LONGEST_TEXT, widget=forms.Textarea({"rows": 2}))
    after = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, tier: Tier, after: int, data: QueryDict | None) -> None:
        super().__init__(data, initial={"term_days": tier.term_days, "contents": list(tier.contents), "after": after})
        self.key = tier.key
        fields: dict[str, Any] = self.fields
        possible = FIT_FOR_THE_PUBLIC if tier.key == PUBLIC else CONTENTS
        fields["contents"].choices = [(key, title) for key, title in CONTENTS.items() if key in possible]
        for key, measure in MEASURES.items():
            rule = tier.rules.get(key)
            fields[f"use-{key}"] = forms.ChoiceField(
                choices=list(_USES.items()),
                initial="no" if rule is None else "required" if rule.required else "known",
                widget=forms.Select({"aria-label": f"{measure.title}: how it counts"}),
            )
            fields[f"limit-{key}"] = forms.FloatField(
                required=False,
                min_value=0,
                max_value=None if measure.unit == Unit.EPSILON else _scale(measure),
                initial=None if rule is None or rule.limit is None else f"{rule.limit * _scale(measure):.12g}",
                widget=forms.NumberInput({"aria-label": f"{measure.title}: limit"}),
            )

    @property
    def rows(self) -> list[tuple[Measure, forms.BoundField, forms.BoundField]]:
        return [(measure, self[f"use-{key}"], self[f"limit-{key}"]) for key, measure in MEASURES.items()]

    def tier(self) -> Tier:
        given, rules = self.cleaned_data, {}
        for key, measure in MEASURES.items():
            use, limit = given[f"use-{key}"], given[f"limit-{key}"]
            if use != "no":
                rules[key] = Rule(use == "required", limit and float(f"{limit / _scale(measure):.12g}"))
        return Tier(self.key, given["term_days"], frozenset(given["contents"]), rules)
