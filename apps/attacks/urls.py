from django.urls import include, path

from apps.attacks import views

in_project = [
    path("releases/<uuid:release_id>/attacks/", views.release_attacks, name="release"),
    path("releases/<uuid:release_id>/attacks/parrot/", views.new_parrot, name="new-parrot"),
    path("releases/<uuid:release_id>/attacks/linkage/", views.new_linkage, name="new-linkage"),
    path("releases/attacks/<uuid:attack_id>/", views.attack_page, name="attack"),
    path("releases/attacks/<uuid:attack_id>/leave-out/", views.leave_out, name="leave-out"),
    path("releases/attacks/<uuid:attack_id>/<slug:table>.csv", views.table, name="table"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
