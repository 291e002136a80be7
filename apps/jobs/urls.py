from django.urls import include, path

from apps.jobs import views

jobs = [
    path("", views.job_list, name="list"),
    path("running/", views.running, name="running"),
    path("<uuid:job_id>/", views.job_page, name="job"),
    path("<uuid:job_id>/progress/", views.job_progress, name="progress"),
    path("<uuid:job_id>/cancel/", views.cancel, name="cancel"),
]

urlpatterns = [path("projects/<uuid:project_id>/jobs/", include(jobs))]
