from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.utils.module_loading import autodiscover_modules

from apps.base.queries import without_compiling


class BaseConfig(AppConfig):
    name = "apps.base"

    def ready(self) -> None:
        connection_created.connect(without_compiling)
        # `tasks` registers an app's kinds of job; `hooks` what it adds to lower apps (next steps, guards, blinding).
        autodiscover_modules("tasks")
        autodiscover_modules("hooks")
