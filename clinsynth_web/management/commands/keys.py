from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from apps.accounts import second_factor
from apps.audit.hooks import ROTATED
from apps.base import command
from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.base.vault import site_vault
from apps.projects.models import Project
from apps.releases.services.keys import encrypt_stored_keys, facts_of
from clinsynth_web.backups import schema
from clinsynth_web.preparing import check_upgraded, database_errors_explained


class Command(command.Command):
    help = "Check that the master key opens the site's keys, or encrypt them under a new one. The server may run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["verify", "rotate"])

    def handle(self, *args: Any, **options: Any) -> None:
        with database_errors_explained():
            # From another folder, a rotation would replace the master key and leave the site's keys under the old one.
            if not schema.applied():
                raise ClinSynthError(f"the site in {settings.HOME} has never run, so it has no keys")
            check_upgraded()
            if options["action"] == "verify":
                self._verify()
            else:
                self._rotate()

    def _verify(self) -> None:
        vault = site_vault()
        count = vault.check()
        for project in Project.objects.all():
            try:
                facts_of(project)
            except ClinSynthError as error:
                raise ClinSynthError(f"project {project.id}: {error}") from error
        if lost := second_factor.count_unreadable():
            raise ClinSynthError(
                f"keys/second-factor.key is missing, or does not open {counted(lost, 'second factor')}"
            )
        self.stdout.write(f"{vault.master} opens {counted(count, 'key')}, which is all of them.")

    def _rotate(self) -> None:
        vault = site_vault()
        encrypt_stored_keys()
        count, retired = vault.rotate()
        self.stdout.write(f"{counted(count, 'key')} now under a new master key, in {vault.master}. Keep a copy of it.")
        self.stdout.write(f"The old one is in {retired}. Keep it for as long as the backups made under it.")
        ROTATED.record(actor=None, keys=count)
