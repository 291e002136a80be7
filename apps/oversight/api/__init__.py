from django.urls import URLPattern, URLResolver

from apps.oversight.api import approvals, checklist, risk, samples

urlpatterns: list[URLPattern | URLResolver] = [
    *checklist.urlpatterns,
    *approvals.urlpatterns,
    *samples.urlpatterns,
    *risk.urlpatterns,
]
