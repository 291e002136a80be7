from django.urls import include, path

from apps.oversight.views import samples

in_project = [
    path("releases/<uuid:release_id>/audit/", samples.audit, name="audit"),
    path("releases/<uuid:release_id>/audit/new/", samples.new_sample, name="new-sample"),
    path("releases/samples/<uuid:sample_id>/", samples.sample_page, name="sample"),
    path("releases/samples/<uuid:sample_id>/train/", samples.train, name="train-on-sample"),
    path("releases/samples/<uuid:sample_id>/fix/", samples.fix, name="fix-from-sample"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
