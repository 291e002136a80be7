"""One key for all of a project's releases: a note released under two keys shows which of its words are real."""

from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import transaction

from apps.accounts.models import User
from apps.audit.actions import Action
from apps.base.core.errors import ClinSynthError, InputError
from apps.base.vault import site_vault
from apps.jobs.models import UNFINISHED
from apps.projects.models import Project
from apps.surrogates.core import keys
from apps.surrogates.core.keys import Key
from apps.surrogates.core.sources import lists_digest

SUPPLIED = Action("release.supply-key", "Supplied the key for releases")

LARGEST_UPLOAD = 2**17


@dataclass(frozen=True, slots=True)
class KeyFacts:
    """What is safe to show."""

    fingerprint: str
    scheme: int
    lists: str


def describe(key: Key) -> KeyFacts:
    # A key of another scheme or other lists does not load.
    return KeyFacts(key.fingerprint, keys.SURROGATE_SCHEME, lists_digest())


def _path(project: Project) -> Path:
    return Path(settings.HOME) / "keys" / "releases" / f"{project.id}.key"


def facts_of(project: Project) -> KeyFacts | None:
    """None until the project has a key."""
    return describe(release_key(project)) if _path(project).exists() or project.releases.exists() else None


def release_key(project: Project) -> Key:
    """Made on first use. Once it has made a release, no other takes its place."""
    used = project.releases.values_list("key_fingerprint", flat=True).first()
    vault, path = site_vault(), _path(project)
    try:
        content = vault.read(path) if used else vault.read_or_create(path, keys.key_file(Key.generate()))
        key = keys.read_key(content, path)
    except InputError as error:
        raise ClinSynthError(
            f"The project's key file is missing or cannot be used: {error.cause}. Supply it again under Releases, Key."
        ) from error
    if used and key.fingerprint != used:
        raise ClinSynthError(f"The project's key file is not the one that made its releases, {used}. Supply that one.")
    return key


def encrypt_stored_keys() -> None:
    """For the key files of releases that did not encrypt them."""
    for path in sorted((Path(settings.HOME) / "keys" / "releases").glob("*.key")):
        site_vault().encrypt_in_place(path)


def supply_key(*, actor: User, project: Project, content: bytes) -> KeyFacts:
    """Take a key file of `deidentify`'s. After the first release, only to restore the key that made it."""
    try:
        key = keys.read_key(content, _path(project))
    except InputError as error:
        raise ClinSynthError(f"That file cannot be the key: {error.cause.partition('; name a file')[0]}.") from error
    with transaction.atomic():
        if project.release_plans.filter(job__state__in=UNFINISHED).exists():
            raise ClinSynthError("Wait until the release or preview that is being made has ended.")
        if other := project.releases.exclude(key_fingerprint=key.fingerprint).first():
            raise ClinSynthError(
                f"This project's releases were made with the key {other.key_fingerprint}, and this one is "
                f"{key.fingerprint}. A note released under two keys shows which of its words are real, so a "
                "project keeps one."
            )
        SUPPLIED.record(actor=actor, project=project, fingerprint=key.fingerprint)
        site_vault().write(_path(project), keys.key_file(key))
    return describe(key)
