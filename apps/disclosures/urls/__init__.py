from django.urls import URLPattern, URLResolver

from apps.disclosures.urls import register, rights

urlpatterns: list[URLPattern | URLResolver] = [*register.urlpatterns, *rights.urlpatterns]
