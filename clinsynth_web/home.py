"""The home folder, which holds the database, the files and the keys."""

import os
from pathlib import Path


def home_folder() -> Path:
    return Path(os.environ.get("CLINSYNTH_HOME") or "~/.clinsynth").expanduser().absolute()


def make_home(home: Path) -> Path:
    """Create the folder if need be, and close it to other users."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if home.stat().st_mode & 0o077:
        home.chmod(0o700)
    (home / "tmp").mkdir(mode=0o700, exist_ok=True)
    return home


def enter_demo() -> None:
    """Point this process and its children at the demo's own folder, and away from a real site's services and key."""
    if os.environ.get("CLINSYNTH_DEMO") != "1":
        home_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        os.environ.update(CLINSYNTH_HOME=str(home_folder() / "demo"), CLINSYNTH_DEMO="1")
    for name in ("DATABASE_URL", "CELERY_BROKER_URL", "CLINSYNTH_MASTER_KEY_FILE", "CLINSYNTH_OIDC_ISSUER"):
        os.environ.pop(name, None)
