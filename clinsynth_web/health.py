from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from apps.jobs.models import Job


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """200 once the database answers and has its tables."""
    try:
        Job.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})
