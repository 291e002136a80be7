from django.urls import path

from apps.notices import views

urlpatterns = [
    path("inbox/", views.inbox, name="inbox"),
    path("inbox/<uuid:notice_id>/", views.open_notice, name="open"),
]
