from django.db.models import QuerySet

from apps.comparison.models.canaries import Trial
from apps.projects.access import OVERSEERS, Access


def trials_for(access: Access) -> QuerySet[Trial]:
    access.require(OVERSEERS)
    return access.project.trials.select_related("job", "source", "created_by")
