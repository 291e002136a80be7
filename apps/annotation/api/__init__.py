from django.urls import include, path

from apps.annotation.api import adjudication, batches, gold, guidelines, questions, reports, work

_PARTS = (work, questions, batches, reports, adjudication, gold, guidelines)

urlpatterns = [path("projects/<uuid:project_id>/", include([route for part in _PARTS for route in part.routes]))]
