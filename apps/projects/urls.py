from django.urls import include, path

from apps.projects.views import administration, overview, people

in_project = [
    path("", overview.overview, name="overview"),
    path("describe/", overview.describe, name="describe"),
    path("audit/", overview.audit_trail, name="audit"),
    path("people/", people.people, name="people"),
    path("people/<uuid:membership_id>/remove/", people.remove_role, name="remove-role"),
    path("people/invitations/<uuid:invitation_id>/withdraw/", people.withdraw_invitation, name="withdraw-invitation"),
]

for_administrators = [
    path("", administration.administration, name="administration"),
    path("audit/", administration.site_trail, name="site-audit"),
    path("projects/<uuid:project_id>/officers/", administration.appoint_officer, name="appoint-officer"),
    path("projects/<uuid:project_id>/managers/", administration.appoint_manager, name="appoint-manager"),
    path("officers/<uuid:membership_id>/remove/", administration.remove_officer, name="remove-officer"),
    path("invitations/<uuid:invitation_id>/withdraw/", administration.withdraw_invitation, name="withdraw-site-link"),
]

urlpatterns = [
    path("", overview.home, name="home"),
    path("join/<str:secret>/", people.join, name="join"),
    path("projects/", overview.project_list, name="list"),
    path("projects/<uuid:project_id>/", include(in_project)),
    path("administration/", include(for_administrators)),
]
