from django.urls import include, path

from apps.comparison.views import comparisons, sweeps

pages = [
    path("", comparisons.comparison_list, name="list"),
    path("new/", comparisons.new_comparison, name="new"),
    path("sweep/", sweeps.new_sweep, name="new-sweep"),
    path("sweep/estimate/", sweeps.estimate, name="estimate-sweep"),
    path("<uuid:comparison_id>/", comparisons.dashboard, name="comparison"),
    path("<uuid:comparison_id>/progress/", comparisons.progress, name="progress"),
    path("<uuid:comparison_id>/measure/", comparisons.measure, name="measure"),
    path("<uuid:comparison_id>/add/", comparisons.add_corpora, name="add"),
    path("<uuid:comparison_id>/delete/", comparisons.delete, name="delete"),
    path("<uuid:comparison_id>/stop/", sweeps.stop, name="stop"),
    path("<uuid:comparison_id>/resume/", sweeps.resume, name="resume"),
    path("<uuid:comparison_id>/<slug:table>.csv", comparisons.table, name="table"),
]

urlpatterns = [path("projects/<uuid:project_id>/comparisons/", include(pages))]
