from collections.abc import Callable
from typing import Any

from django import forms

from apps.base.core.errors import ClinSynthError, InputError
from apps.corpora.schemes import labels_of
from apps.projects.models import Project
from apps.taggers.core.site_rules import SiteRules, check_pattern, check_term
from apps.taggers.models import RuleSet
from apps.taggers.rule_sets import LONGEST_SAMPLE


class LinesField(forms.CharField):
    """One entry on each line."""

    def __init__(self, check: Callable[[str], None], label: str, entries: tuple[str, ...]) -> None:
        self.check = check
        widget = forms.Textarea({"rows": min(max(len(entries) + 1, 3), 12), "spellcheck": "false"})
        super().__init__(label=label, required=False, strip=False, initial="\n".join(entries), widget=widget)

    def clean(self, value: Any) -> list[str]:
        lines = [line.strip() for line in super().clean(value).split("\n")]
        for number, line in enumerate(lines, 1):
            try:
                if line:
                    self.check(line)
            except InputError as error:
                raise forms.ValidationError(f"Line {number} {error.cause}.") from error
        return [line for line in lines if line]


class SiteRulesForm(forms.Form):
    replaces = forms.CharField(required=False, widget=forms.HiddenInput)
    sample = forms.CharField(
        label="Sample text",
        required=False,
        strip=False,
        max_length=LONGEST_SAMPLE,
        widget=forms.Textarea({"rows": 6, "spellcheck": "false", "autocomplete": "off"}),
        help_text="The rules are tried as they stand on this page, saved or not. The text is not stored.",
    )

    def __init__(self, project: Project, rule_set: RuleSet, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        rules = rule_set.rules
        self.fields["replaces"].initial = rule_set.fingerprint
        self.fields["allowed"] = LinesField(check_term, "Terms that are no identifiers", rules.allowed)
        # A label that has left the scheme is shown too, so that its entries can be moved and are not lost unseen.
        self._labels = list(dict.fromkeys([*labels_of(project), *rules.terms, *rules.patterns]))
        for label in self._labels:
            self.fields[f"terms.{label}"] = LinesField(check_term, "Terms", rules.terms.get(label, ()))
            self.fields[f"patterns.{label}"] = LinesField(check_pattern, "Patterns", rules.patterns.get(label, ()))

    @property
    def by_label(self) -> list[dict[str, Any]]:
        rows = []
        for label in self._labels:
            fields = [self[f"{part}.{label}"] for part in ("terms", "patterns")]
            terms, patterns = (sum(bool(line.strip()) for line in (one.value() or "").splitlines()) for one in fields)
            rows.append({"label": label, "fields": fields, "terms": terms, "patterns": patterns})
        return rows

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        lists = {part: {label: given[f"{part}.{label}"] for label in self._labels} for part in ("terms", "patterns")}
        try:
            given["rules"] = SiteRules.from_dict(lists | {"allowed": given["allowed"]})
        except ClinSynthError as error:
            raise forms.ValidationError(f"Too many: {error}.") from error
