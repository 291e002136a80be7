from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from clinsynth_web.health import healthz
from clinsynth_web.metrics import metrics

# Each has `urls.urlpatterns` for its pages, and `api.urlpatterns` for its part of the API.
APPS = [
    "accounts",
    "projects",
    "notices",
    "jobs",
    "corpora",
    "formats",
    "taggers",
    "budget",
    "annotation",
    "lab",
    "releases",
    "synthesis",
    "readers",
    "attacks",
    "comparison",
    "oversight",
    "disclosures",
]

api: list[URLPattern | URLResolver] = [
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema", template_name="api.html"), name="docs"),
    *(path("", include(f"apps.{app}.api")) for app in APPS),
]

urlpatterns = [
    path("healthz", login_not_required(healthz), name="healthz"),
    path("metrics", login_not_required(metrics), name="metrics"),
    path("api/v1/", include((api, "api"))),
    *(path("", include((f"apps.{app}.urls", app))) for app in APPS),
]

handler404 = "apps.base.views.not_found"
