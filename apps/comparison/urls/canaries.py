from django.urls import include, path

from apps.comparison.canaries import views

trials = [
    path("", views.trial_list, name="canaries"),
    path("new-grid/", views.new_trial, {"kind": "grid"}, name="new-grid"),
    path("new-grid/estimate/", views.estimate, {"kind": "grid"}, name="estimate-grid"),
    path("new-audit/", views.new_trial, {"kind": "audit"}, name="new-audit"),
    path("new-audit/estimate/", views.estimate, {"kind": "audit"}, name="estimate-audit"),
    path("of-generator/<uuid:generator_id>/", views.of_generator, name="canaries-of"),
    path("<uuid:trial_id>/", views.trial_page, name="trial"),
    path("<uuid:trial_id>/progress/", views.progress, name="trial-progress"),
    path("<uuid:trial_id>/cancel/", views.cancel, name="cancel-trial"),
    path("<uuid:trial_id>/table/", views.table, name="trial-table"),
]

urlpatterns = [path("projects/<uuid:project_id>/canaries/", include(trials))]
