from django.urls import include, path

from apps.readers.api import judging, lineups, reading, results, studies

_routes = [*studies.routes, *results.routes, *reading.routes, *lineups.routes, *judging.routes]

urlpatterns = [path("projects/<uuid:project_id>/", include(_routes))]
