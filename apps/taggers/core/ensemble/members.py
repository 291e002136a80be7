"""The settings of an ensemble's members."""

from collections.abc import Mapping
from typing import Any

from apps.taggers.core.engine_settings import OF_MEMBERS
from apps.taggers.core.settings import SettingError, resolve


def member_settings(settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each member's resolved settings, from the ensemble's."""
    given: dict[str, dict[str, str]] = {name: {} for name in settings["members"]}
    last = None
    for item in settings["member_settings"]:
        path, equals, value = (part.strip() for part in item.partition("="))
        member, dot, name = path.replace("-", "_").partition(".")
        member = member.replace("_", "-")
        if last and not dot:  # The list was split at the commas within transformer.label_map=PER=PATIENT,MISC=O.
            given[last[0]][last[1]] += f",{item}"
            continue
        if not equals or member not in given or name in ("base_model", "folds", "defence"):
            raise SettingError(
                f"the setting member_settings takes items such as crf.l1=0.1, each for a member, not {item!r}; "
                "base_model, folds and defence are set on the ensemble itself",
                "member_settings",
            )
        given[member][name], last = value, (member, name)
    if "transformer" in given:
        given["transformer"]["base_model"] = settings["base_model"]
    resolved = {}
    for member, own in given.items():
        try:
            resolved[member] = resolve(OF_MEMBERS[member], own)
        except SettingError as error:
            raise SettingError(f"{member}: {error}", "member_settings") from None
    return resolved
