import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import Any

from django import forms

from apps.corpora.models import Corpus
from apps.formats.core.columns import plain
from apps.releases.core.cohort import Cohort
from apps.releases.core.metadata import SHIFT_FIELD
from apps.releases.forms.lists import PatientListForm

WHY_SHIFTED = (
    "A recipient who knows that a note's real date lies in the window, and sees its shifted date, learns about the "
    "patient's shift. Monthly releases cut by real date soon give most shifts away, and with them every real date."
)

_DATE_FIELD = re.compile("date|fecha|time|dttm")
_TYPE_FIELD = re.compile("type|tipo|category|class|kind")


def day_field(label: str, **options: Any) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"), **options)


def date_field_choice(fields: Sequence[str]) -> forms.ChoiceField:
    dates = [name for name in fields if _DATE_FIELD.search(plain(name)) and "birth" not in plain(name)]
    choices = [("", "None"), *((name, name) for name in fields)]
    return forms.ChoiceField(label="Date field", choices=choices, required=False, initial=next(iter(dates), ""))


def values_by_field(sources: Iterable[Corpus]) -> dict[str, set[str] | None]:
    """`None` for a field with too many values to list."""
    fields: dict[str, set[str] | None] = {}
    for source in sources:
        for name, values in source.meta_fields.items():
            others = fields.get(name, set())
            fields[name] = None if values is None or others is None else others | set(values)
    return {name: fields[name] for name in sorted(fields) if name != SHIFT_FIELD}


class CohortForm(PatientListForm):
    first_day = day_field("First day")
    last_day = day_field("Last day")
    cut_by = forms.ChoiceField(
        label="Compare the window with",
        choices={"shifted": "Each note's shifted date (recommended)", "real": "Its real date"},
        initial="shifted",
        required=False,
        widget=forms.RadioSelect,
        help_text=WHY_SHIFTED,
    )

    def __init__(self, sources: Iterable[Corpus], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.meta_fields = values_by_field(sources)
        self.fields["date_field"] = date_field_choice(list(self.meta_fields))
        for name, values in self.meta_fields.items():
            self.fields[f"rule_{_slug(name)}"] = forms.ChoiceField(
                label=f"Notes with these values of {name}",
                choices={"only": "Take only these", "without": "Leave these out"},
                initial="without" if _TYPE_FIELD.search(plain(name)) else "only",
                required=False,
            )
            self.fields[f"values_{_slug(name)}"] = _values_field(name, values)

    @property
    def filters(self) -> list[tuple[str, forms.BoundField, forms.BoundField]]:
        return [(name, self[f"rule_{_slug(name)}"], self[f"values_{_slug(name)}"]) for name in self.meta_fields]

    @property
    def is_narrowed(self) -> bool:
        chosen = [self[name] for name in ("patients", "first_day", "last_day")]
        return bool(self.errors) or any(field.value() for field in (*chosen, *(each[2] for each in self.filters)))

    def cohort(self) -> Cohort:
        given = self.cleaned_data
        rules: dict[str, dict[str, tuple[str, ...]]] = {"only": {}, "without": {}}
        for name, rule, values in self.filters:
            chosen = given[values.name]
            if chosen := tuple(filter(str.strip, chosen.splitlines()) if isinstance(chosen, str) else chosen):
                rules[given[rule.name] or rule.initial][name] = chosen
        patients = None if given["patients"] is None else tuple(given["patients"])
        window = given["date_field"], given["first_day"], given["last_day"], given["cut_by"] == "real"
        return Cohort(patients, *window, rules["only"], rules["without"])


def _values_field(name: str, values: set[str] | None) -> forms.Field:
    label = f"Values of {name}"
    if values is None:
        area = forms.Textarea({"rows": 2, "autocomplete": "off"})
        return forms.CharField(label=label, required=False, widget=area, help_text="One a line.")
    choices = [(value, value) for value in sorted(values)]
    return forms.MultipleChoiceField(label=label, choices=choices, required=False, widget=forms.CheckboxSelectMultiple)


def _slug(name: str) -> str:
    """A field may be called anything, and its place among the others may change while the form is open."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:10]
