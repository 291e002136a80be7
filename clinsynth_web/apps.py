from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "clinsynth_web"

    def ready(self) -> None:
        # Not in the package's `__init__`, as is usual: the file commands would pay for importing Celery.
        import_module("clinsynth_web.celery")
