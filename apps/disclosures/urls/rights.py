from django.urls import include, path

from apps.disclosures.views import deletions, rights

in_project = [
    path("rights/", rights.find, name="patients"),
    path("rights/patients/<uuid:patient_id>/", rights.patient, name="patient"),
    path("rights/patients/<uuid:patient_id>/statement/", rights.statement, name="patient-statement"),
    path("rights/patients/<uuid:patient_id>/opt-out/", rights.opt_out, name="opt-out"),
    path("rights/patients/<uuid:patient_id>/erase/", rights.erase, name="erase"),
    path("rights/erasures/<uuid:erasure_id>/", rights.erasure, name="erasure"),
    path("rights/erasures/<uuid:erasure_id>/statement/", rights.confirmation, name="erasure-statement"),
    path("delete/", deletions.delete, name="delete"),
    path("keep/", deletions.keep, name="keep"),
]

for_administrators = [
    path("", deletions.deleted_projects, name="deleted-projects"),
    path("<uuid:deletion_id>/", deletions.deleted_project, name="deleted-project"),
    path("<uuid:deletion_id>/retry/", deletions.retry, name="retry-deletion"),
]

urlpatterns = [
    path("projects/<uuid:project_id>/", include(in_project)),
    path("administration/deleted-projects/", include(for_administrators)),
]
