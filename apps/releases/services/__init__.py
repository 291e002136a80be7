from apps.releases.services.starting import start_release

__all__ = ["start_release"]
