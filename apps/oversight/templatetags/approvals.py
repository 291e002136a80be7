"""What the pages of lower apps need, so that a download button leads to its request form until it is approved."""

from typing import Any

from django import template

from apps.corpora.models import Corpus, Layer
from apps.exports.services import Content, content_of
from apps.oversight.approvals.gate import Way
from apps.oversight.approvals.subjects import Subject

register = template.Library()


@register.simple_tag(takes_context=True)
def way_out(context: Any, content: str, row: Any, layer: Layer | None = None) -> Way:
    """With no `content`, `row` is a corpus and its notes are meant."""
    kind = content_of(row) if isinstance(row, Corpus) and not content else Content(content)
    return Way(context["request"].access.project, Subject(kind, row, layer or None))


@register.simple_tag(takes_context=True)
def download_url(context: Any, url: str, content: str, row: Any) -> str:
    """`url` under the approval that this page was opened with, or the request form if there is no approval."""
    way, named = way_out(context, content, row), context["request"].access.approval
    if not way.is_open:
        return way.ask_url
    return f"{url}?approval={named}" if named and any(one.id == named for one in way.approvals) else url


@register.inclusion_tag("oversight/approvals/way.html", takes_context=True)
def approval_note(context: Any, content: str, row: Any) -> dict[str, Any]:
    return {"way": way_out(context, content, row), "request": context["request"]}
