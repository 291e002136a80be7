from django.urls import include, path

from apps.taggers import rule_views, views

taggers = [
    path("", views.tagger_list, name="list"),
    path("train/", views.train, name="train"),
    path("ready/", views.add_ready, name="ready"),
    path("combine/", views.combine, name="combine"),
    path("import/", views.import_model, name="import"),
    path("budget/", views.budget, name="budget"),
    path("site-rules/", rule_views.site_rules, name="site-rules"),
    path("site-rules/try/", rule_views.try_site_rules, name="try-site-rules"),
    path("site-rules/download/", rule_views.download_site_rules, name="download-site-rules"),
    path("tag/", views.tag, name="tag"),
    path("evaluate/", views.evaluate, name="evaluate"),
    path("evaluations/<uuid:evaluation_id>/", views.evaluation_page, name="evaluation"),
    path("<uuid:tagger_id>/", views.tagger_page, name="tagger"),
    path("<uuid:tagger_id>/export/", views.export_model, name="export"),
    path("<uuid:tagger_id>/delete/", views.delete, name="delete"),
]

urlpatterns = [path("projects/<uuid:project_id>/taggers/", include(taggers))]
