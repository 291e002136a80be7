"""Calls into the engines, without the arguments that they do not take yet."""

import inspect
from collections.abc import Callable
from typing import Any

from apps.taggers.core import engine_settings
from apps.taggers.core.engines import ENGINES
from apps.taggers.core.settings import Setting


def settings_of(engine: str) -> tuple[Setting, ...]:
    return getattr(ENGINES.get(engine), "settings", getattr(engine_settings, engine.upper().replace("-", "_"), ()))


def call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    taken = inspect.signature(function).parameters
    return function(*args, **{name: value for name, value in kwargs.items() if name in taken})


def uses_torch(engine: str, settings: Any) -> bool:
    return bool({engine, *settings.get("members", ())} & {"bilstm", "transformer"})
