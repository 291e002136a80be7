from django.urls import include, path

from apps.synthesis import views

generators = [
    path("", views.generator_list, name="list"),
    path("new/", views.new_generator, name="new"),
    path("estimate/", views.estimate, name="estimate"),
    path("of-corpus/<uuid:corpus_id>/", views.statement_of_corpus, name="generator-of"),
    path("of-run/<uuid:charge_id>/", views.generator_of_charge, name="run"),
    path("<uuid:generator_id>/", views.generator_page, name="generator"),
    path("<uuid:generator_id>/progress/", views.progress, name="progress"),
    path("<uuid:generator_id>/statement/", views.statement_page, name="statement"),
    path("<uuid:generator_id>/cancel/", views.cancel, name="cancel"),
    path("<uuid:generator_id>/delete/", views.delete, name="delete"),
]

urlpatterns = [path("projects/<uuid:project_id>/generators/", include(generators))]
