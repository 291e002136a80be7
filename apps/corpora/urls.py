from django.urls import include, path

from apps.corpora.views import browsing, corpora

in_project = [
    path("corpora/", corpora.corpus_list, name="list"),
    path("corpora/<uuid:corpus_id>/", browsing.browse, name="corpus"),
    path("corpora/<uuid:corpus_id>/about/", corpora.about, name="about"),
    path("corpora/<uuid:corpus_id>/delete/", corpora.delete, name="delete"),
    path("corpora/<uuid:corpus_id>/notes/<uuid:note_id>/", browsing.note_page, name="note"),
]

urlpatterns = [
    path("projects/new/", corpora.new_project, name="new-project"),
    path("projects/<uuid:project_id>/", include(in_project)),
]
