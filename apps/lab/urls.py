from django.urls import include, path

from apps.lab import views

lab = [
    path("", views.experiment_list, name="list"),
    path("new/", views.new_experiment, name="new"),
    path("estimate/", views.estimate_work, name="estimate"),
    path("paired-test/", views.paired_test, name="paired-test"),
    path("evaluations/<uuid:evaluation_id>/", views.evaluation_analysis, name="evaluation"),
    path("analyses/<uuid:analysis_id>/", views.analysis_page, name="analysis"),
    path("analyses/<uuid:analysis_id>/examples/<slug:group>/", views.examples, name="examples"),
    path("analyses/<uuid:analysis_id>/<slug:table>.csv", views.analysis_table, name="analysis-table"),
    path("<uuid:experiment_id>/", views.experiment_page, name="experiment"),
    path("<uuid:experiment_id>/<slug:table>.csv", views.experiment_table, name="experiment-table"),
    path("<uuid:experiment_id>/delete/", views.delete, name="delete"),
]

urlpatterns = [path("projects/<uuid:project_id>/lab/", include(lab))]
