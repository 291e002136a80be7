from django.urls import include, path

from apps.oversight.views import risk

in_project = [
    path("risk/", risk.dashboard, name="dashboard"),
    path("risk/compare/", risk.compare, name="compare"),
    path("risk/<uuid:corpus_id>/", risk.evidence, name="evidence"),
    path("risk/<uuid:corpus_id>/report/", risk.report_page, name="report"),
    path("risk/<uuid:corpus_id>/report.html", risk.report_file, {"to": "html"}, name="report-html"),
    path("risk/<uuid:corpus_id>/report.pdf", risk.report_file, {"to": "pdf"}, name="report-pdf"),
    path("approvals/<uuid:request_id>/report/", risk.report_page, name="request-report"),
    path("approvals/<uuid:request_id>/report.html", risk.report_file, {"to": "html"}, name="request-report-html"),
    path("approvals/<uuid:request_id>/report.pdf", risk.report_file, {"to": "pdf"}, name="request-report-pdf"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
