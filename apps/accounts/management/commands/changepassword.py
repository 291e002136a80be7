import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword

from apps.accounts import resetting
from apps.accounts.models import User


class Command(changepassword.Command):
    help = "Set a forgotten password. This ends the account's sign-ins and lock-out, and keeps its API tokens."

    def handle(self, *args: Any, **options: Any) -> str | None:
        said = super().handle(*args, **options)
        resetting.was_set_on_the_server(User.objects.get(username=options["username"] or getpass.getuser()))
        return said
