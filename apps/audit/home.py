"""Whether the home folder and the database belong together. Their settings are separate, so either can be wrong."""

from pathlib import Path

from django.conf import settings
from django.db import connection

from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError


def check_home() -> None:
    """Another folder would get keys of its own, and an entry signed with those would break the trail for good."""
    home = Path(settings.HOME)
    if connection.vendor == "sqlite" and Path(connection.settings_dict["NAME"]).parent == home:
        return
    if Entry._meta.db_table not in connection.introspection.table_names():
        return
    ends = [entry for entry in (Entry.objects.last(), Entry.objects.first()) if entry]
    if ends and not ((home / "keys" / "audit.key").exists() and any(map(_is_signed_here, ends))):
        raise ClinSynthError(
            f"{home} is not this database's home folder, or has lost its keys; set CLINSYNTH_HOME, restore a backup, "
            "or as a last resort run `clinsynth upgrade --keys-lost`"
        )


def _is_signed_here(entry: Entry) -> bool:
    before = Entry.objects.filter(number=entry.number - 1).values_list("mac", flat=True).first()
    return entry.mac == entry.expected_mac(before or "")
