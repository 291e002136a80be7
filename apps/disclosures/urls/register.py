from django.urls import URLPattern, URLResolver, include, path

from apps.disclosures.views import copies, incidents, register

one_incident = [
    path("", incidents.incident_page, name="incident"),
    path("words/", incidents.locate, name="locate"),
    path("suspend/", incidents.suspension, {"suspends": True}, name="suspend"),
    path("resume/", incidents.suspension, {"suspends": False}, name="resume"),
    path("revoke/", incidents.revoke_all, name="revoke-all"),
    path("record/<uuid:disclosure_id>/", register.record, name="record-in-incident"),
]

in_project: list[URLPattern | URLResolver] = [
    path("", register.register, name="register"),
    path("csv/", register.register_file, name="register-file"),
    path("for/<uuid:request_id>/", register.for_approval, name="for-approval"),
    path("<uuid:disclosure_id>/", register.disclosure, name="disclosure"),
    path("<uuid:disclosure_id>/renew/", register.renew, name="renew"),
    path("<uuid:disclosure_id>/record/", register.record, name="record"),
    path("<uuid:disclosure_id>/copies/", copies.make_copy, name="make-copy"),
    path("copies/<uuid:copy_id>/download/", copies.download, name="download-copy"),
    path("copies/<uuid:copy_id>/withdraw/", copies.withdraw, name="withdraw-copy"),
    path("copies/<uuid:copy_id>/links/", copies.make_link, name="make-link"),
    path("links/<uuid:link_id>/revoke/", copies.revoke_link, name="revoke-link"),
    path("trace/", incidents.trace, name="trace"),
    path("incidents/", incidents.incident_list, name="incidents"),
    path("incidents/new/", incidents.new_incident, name="new-incident"),
    path("incidents/<uuid:incident_id>/", include(one_incident)),
]

urlpatterns: list[URLPattern | URLResolver] = [
    path("projects/<uuid:project_id>/register/", include(in_project)),
    path("collect/<str:secret>/", copies.collect, name="collect"),
]
