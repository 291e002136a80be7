from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.forms import BaseForm, FloatField
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict

from apps.base.core.errors import ClinSynthError


class Renderer(TemplatesSetting):
    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"


class PercentField(FloatField):
    """Typed as a percentage, and given as a share."""

    def __init__(self, label: str, *, least: float = 0, **kwargs: Any) -> None:
        super().__init__(label=label, min_value=least, max_value=100, **kwargs)

    def clean(self, value: Any) -> float | None:
        percentage = super().clean(value)
        return None if percentage is None else float(round(percentage / 100, 10))


def posted(request: HttpRequest) -> QueryDict | None:
    """What to bind a form to: the posted data, or nothing when the page is only being opened."""
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form, which keeps what was typed."""
    try:
        yield
    except ClinSynthError as error:
        form.add_error(None, str(error))
