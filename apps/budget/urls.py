from django.urls import include, path

from apps.budget import views

budget = [
    path("", views.ledger, name="ledger"),
    path("set/", views.set_limit, name="set"),
]

urlpatterns = [path("projects/<uuid:project_id>/budget/", include(budget))]
