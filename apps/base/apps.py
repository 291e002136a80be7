from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class BaseConfig(AppConfig):
    name = "apps.base"

    def ready(self) -> None:
        # `tasks` registers an app's kinds of job; `hooks` what it adds to lower apps (next steps, guards, blinding).
        autodiscover_modules("tasks")
        autodiscover_modules("hooks")
