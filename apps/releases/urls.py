from django.urls import include, path

from apps.releases import views

releases = [
    path("", views.release_list, name="list"),
    path("new/", views.new_release, name="new"),
    path("<uuid:release_id>/", views.release_page, name="release"),
    path("<uuid:release_id>/download/", views.download, name="download"),
    path("<uuid:release_id>/answer-key/", views.answer_key, name="answer-key"),
    path("<uuid:release_id>/notes/<uuid:note_id>/", views.compare, name="compare"),
]

urlpatterns = [path("projects/<uuid:project_id>/releases/", include(releases))]
