from django.urls import URLPattern, URLResolver

from apps.comparison.api import canaries, comparisons

urlpatterns: list[URLPattern | URLResolver] = [*canaries.urlpatterns, *comparisons.urlpatterns]
