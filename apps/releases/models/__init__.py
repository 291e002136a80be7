from apps.releases.models.releases import RELEASE_VERSION, AnswerKey, Release  # noqa: I001
from apps.releases.models.plans import Plan
from apps.releases.models.review import Finding, Fix, Measurement
from apps.releases.models.standing import OptOut, OwnPolicy

__all__ = ["RELEASE_VERSION", "AnswerKey", "Finding", "Fix", "Measurement", "OptOut", "OwnPolicy", "Plan", "Release"]
