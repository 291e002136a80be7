from django.urls import include, path

from apps.formats.models import Holds
from apps.formats.views import exporting, labels, people, previewing, uploading

in_project = [
    path("import/", uploading.upload, name="upload"),
    path("import/<uuid:upload_id>/", previewing.preview, name="preview"),
    path("import/<uuid:upload_id>/files/", uploading.add_files, name="add"),
    path("import/<uuid:upload_id>/checking/", previewing.checking, name="checking"),
    path("import/<uuid:upload_id>/discard/", previewing.discard, name="discard"),
    path("patients/", people.patients, name="patients"),
    path("patients/remove/", people.remove, {"holds": Holds.PATIENTS}, name="remove-patients"),
    path("patients/staff/", people.staff, name="staff"),
    path("patients/staff/remove/", people.remove, {"holds": Holds.STAFF}, name="remove-staff"),
    path("labels/", labels.scheme, name="labels"),
    path("labels/new/", labels.add, name="add-label"),
    path("labels/<uuid:label_id>/", labels.edit, name="label"),
    path("labels/<uuid:label_id>/move/", labels.move, name="move-label"),
    path("labels/<uuid:label_id>/remove/", labels.remove, name="remove-label"),
    path("corpora/<uuid:corpus_id>/export/", exporting.export, name="export"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
