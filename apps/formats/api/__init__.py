from django.urls import include, path

from apps.formats.api import exports, imports, labels, people

in_project = [
    path("imports/", imports.Imports.as_view(), name="imports"),
    path("uploads/", imports.Uploads.as_view(), name="uploads"),
    path("uploads/<uuid:upload_id>/", imports.UploadDetail.as_view(), name="upload"),
    path("uploads/<uuid:upload_id>/import/", imports.StartImport.as_view(), name="import-upload"),
    path("patients/", people.Patients.as_view(), name="patients"),
    path("patients/coverage/", people.Coverage.as_view(), name="patient-coverage"),
    path("staff/", people.Staff.as_view(), name="staff"),
    path("labels/", labels.Labels.as_view(), name="labels"),
    path("labels/order/", labels.LabelOrder.as_view(), name="label-order"),
    path("labels/<uuid:label_id>/", labels.LabelDetail.as_view(), name="label"),
    path("corpora/<uuid:corpus_id>/export/", exports.Download.as_view(), name="export"),
    path("corpora/<uuid:corpus_id>/export/preview/", exports.ExportPreview.as_view(), name="export-preview"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
