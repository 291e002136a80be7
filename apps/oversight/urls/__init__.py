from django.urls import URLPattern, URLResolver

from apps.oversight.urls import approvals, risk, samples

urlpatterns: list[URLPattern | URLResolver] = [
    *approvals.urlpatterns,
    *samples.urlpatterns,
    *risk.urlpatterns,
]
