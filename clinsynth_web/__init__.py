"""Settings, root URLs, the Celery app and the `clinsynth` entry point."""

__version__ = "0.1.0"
