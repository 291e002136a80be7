"""What each row of a list would otherwise ask the database again."""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse

from apps.base.middleware import View

Key = TypeVar("Key", bound=Hashable)
Answer = TypeVar("Answer")

_ANSWERS: ContextVar[dict[Any, Any] | None] = ContextVar("answers", default=None)


def once_a_page(ask: Callable[[Key], Answer]) -> Callable[[Key], Answer]:
    """Keep its answers until the end of a GET. Other requests and jobs may change them, and always ask afresh."""

    @wraps(ask)
    def remembered(key: Key) -> Answer:
        if (answers := _ANSWERS.get()) is None:
            return ask(key)
        if (ask, key) not in answers:
            answers[ask, key] = ask(key)
        answer: Answer = answers[ask, key]
        return answer

    return remembered


def remembering(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        before = _ANSWERS.set({} if request.method in ("GET", "HEAD") else None)
        try:
            return get_response(request)
        finally:
            _ANSWERS.reset(before)

    return middleware
