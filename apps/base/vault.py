from pathlib import Path

from django.conf import settings

from apps.base.core.vault import Vault


def site_vault() -> Vault:
    folder = Path(settings.HOME) / "keys"
    return Vault(folder, settings.MASTER_KEY_FILE or folder / "master.key")
