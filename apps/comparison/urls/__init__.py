from django.urls import URLPattern, URLResolver

from apps.comparison.urls import canaries, dashboard

urlpatterns: list[URLPattern | URLResolver] = [*canaries.urlpatterns, *dashboard.urlpatterns]
