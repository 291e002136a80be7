"""Engines' settings as a browser or the API may give them, which is never a path on the server."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.conf import settings as site

from apps.taggers.core.engines import ENGINES, check_settings
from apps.taggers.core.settings import SettingError, resolve

MODEL = "base_model"

_HUB_NAME = re.compile(r"(?:[A-Za-z0-9][\w.-]{0,95}/)?[A-Za-z0-9][\w.-]{0,95}", re.ASCII)


def model_folders() -> dict[str, Path]:
    """The models that the site's administrator has put under CLINSYNTH_MODELS, by their path from there."""
    root = site.MODELS_FOLDER
    if root is None:
        return {}
    configs = [*root.glob("*/config.json"), *root.glob("*/*/config.json")]
    return {path.parent.relative_to(root).as_posix(): path.parent.absolute() for path in sorted(configs)}


def checked(engine: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting's value, as it is stored and shown."""
    values = check_settings(engine, given)
    located(engine, values)
    return values


def located(engine: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """The settings for the engine itself. Call this in the process that runs it, whose folder a name might lie in."""
    models = [setting.name for setting in ENGINES[engine].settings if setting.names_model]
    return {**values, **{name: _model(values[name], name) for name in models}}


def _model(name: str, setting: str) -> str:
    if folder := model_folders().get(name):
        return str(folder)
    # The engine takes a name for a folder wherever such a folder exists.
    if not _HUB_NAME.fullmatch(name) or ".." in name or Path(name).exists():
        raise SettingError(
            "Give a Hugging Face model's name, such as owner/model, or one of the folders under CLINSYNTH_MODELS. "
            "No other path on the server is accepted.",
            setting,
        )
    return name


def changed(engine: str, values: Mapping[str, Any]) -> list[str]:
    """The settings that differ from their defaults, in words."""
    defaults = resolve(ENGINES[engine].settings, {})
    return [
        f"{setting.name} {setting.as_text(values[setting.name])}"
        for setting in ENGINES[engine].settings
        if values.get(setting.name, defaults[setting.name]) != defaults[setting.name]
    ]


def described(engine: str, values: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each setting's title and value."""
    return [(one.title, one.as_text(values[one.name])) for one in ENGINES[engine].settings if one.name in values]
