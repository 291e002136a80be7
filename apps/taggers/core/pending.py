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
    if "measure" in kwargs and "measure" not in taken:
        from apps.taggers.core.training import scheme_of

        scheme = scheme_of(args[0], kwargs["scheme"])
        return ENGINES[kwargs["engine"]].module.learner(kwargs["language"], scheme)(args[0], kwargs["progress"])
    return function(*args, **{name: value for name, value in kwargs.items() if name in taken})


def uses_torch(engine: str, settings: Any) -> bool:
    return bool({engine, *settings.get("members", ())} & {"bilstm", "transformer"})
