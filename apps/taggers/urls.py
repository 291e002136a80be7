from django.urls import include, path

from apps.taggers import views

taggers = [
    path("", views.tagger_list, name="list"),
    path("train/", views.train, name="train"),
    path("tag/", views.tag, name="tag"),
    path("evaluate/", views.evaluate, name="evaluate"),
    path("evaluations/<uuid:evaluation_id>/", views.evaluation_page, name="evaluation"),
    path("<uuid:tagger_id>/", views.tagger_page, name="tagger"),
    path("<uuid:tagger_id>/delete/", views.delete, name="delete"),
]

urlpatterns = [path("projects/<uuid:project_id>/taggers/", include(taggers))]
