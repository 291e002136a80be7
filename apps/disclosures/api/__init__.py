from django.urls import URLPattern, URLResolver

from apps.disclosures.api import deletions, register, rights

urlpatterns: list[URLPattern | URLResolver] = [*register.urlpatterns, *rights.urlpatterns, *deletions.urlpatterns]
