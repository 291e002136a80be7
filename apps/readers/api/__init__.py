from django.urls import include, path

from apps.readers.api import reading, results, studies

urlpatterns = [path("projects/<uuid:project_id>/", include([*studies.routes, *results.routes, *reading.routes]))]
