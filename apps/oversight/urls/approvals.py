from django.urls import include, path

from apps.oversight.views import asking, policies, requests, trail

in_project = [
    path("approvals/", requests.request_list, name="requests"),
    path("approvals/new/", asking.ask, name="ask"),
    path("approvals/recipients/", asking.recipients, name="recipients"),
    path("approvals/recipients/<uuid:recipient_id>/", asking.recipient, name="recipient"),
    path("approvals/policy/", policies.policy, name="policy"),
    path("approvals/policy/<slug:key>/", policies.tier, name="tier"),
    path("approvals/<uuid:request_id>/", requests.request_page, name="request"),
    path("approvals/<uuid:request_id>/agreement/", requests.agreement, name="agreement"),
    path("approvals/<uuid:request_id>/amend/", asking.amend, name="amend"),
    path("approvals/<uuid:request_id>/withdraw/", asking.withdraw, name="withdraw"),
    path("approvals/<uuid:request_id>/revoke/", requests.revoke, name="revoke"),
    path("audit/export/", trail.trail_file, name="trail-file"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
