"""The demo's project, and an account for each role."""

import json
import secrets
from pathlib import Path

from django.conf import settings
from django.db import transaction

from apps.accounts import services as accounts
from apps.accounts.models import User
from apps.base.core.errors import ClinSynthError
from apps.base.core.outputs import atomic_file
from apps.corpora.schemes import start_project
from apps.projects.models import Project, Role
from apps.projects.services import grant_role

FORMAT_VERSION = 1
ADMINISTRATOR = "administrator"
ROLES = {
    "manager": Role.MANAGER,
    "annotator": Role.ANNOTATOR,
    "annotator2": Role.ANNOTATOR,
    "adjudicator": Role.ADJUDICATOR,
    "reader": Role.READER,
    "judge": Role.READER,
    "officer": Role.OFFICER,
}
DESCRIPTION = (
    "Model-written notes about invented patients, with model-made labels. Every figure here comes from running the "
    "real pipeline on them."
)


def set_up() -> dict[str, str]:
    """Create whatever is missing, and return each user name's password."""
    if not settings.DEMO:
        raise ClinSynthError("the demo runs in a home folder of its own; start it with `clinsynth serve --demo`")
    passwords = _passwords()
    with transaction.atomic():
        if not User.objects.exists():
            _create(passwords)
    return passwords


def demo_project() -> Project:
    return Project.objects.earliest("created_at")


def _passwords() -> dict[str, str]:
    """Generated once, and kept so that each start can print them."""
    path = Path(settings.HOME) / "demo-passwords.json"
    if not path.exists():
        passwords = {name: secrets.token_hex(8) for name in (*ROLES, ADMINISTRATOR)}
        with atomic_file(path) as staged:
            staged.write_text(json.dumps({"version": FORMAT_VERSION, "passwords": passwords}, indent=1))
    return dict(json.loads(path.read_text())["passwords"])


def _create(passwords: dict[str, str]) -> None:
    users = {
        name: accounts.create_user(username=name, name=f"Demo {name.replace('2', ' 2')}", password=password)
        for name, password in passwords.items()
    }
    accounts.make_administrator(user=users[ADMINISTRATOR])
    project = start_project(
        actor=users["manager"], name="Demo hospital", language="en", scheme="hipaa", description=DESCRIPTION
    )
    for name, role in ROLES.items():
        appointer = users[ADMINISTRATOR if role == Role.OFFICER else "manager"]
        grant_role(actor=appointer, project=project, user=users[name], role=role)
