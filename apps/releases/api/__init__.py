from django.urls import URLPattern, URLResolver, include, path

from apps.releases.api import making, releases, review, standing

one = [
    path("", releases.ReleaseDetail.as_view(), name="release"),
    path("download/", releases.Download.as_view(), name="download-release"),
    path("answer-key/", releases.AnswerKeyDownload.as_view(), name="answer-key"),
    path("crosswalk/", releases.CrosswalkDownload.as_view(), name="crosswalk"),
    path("leaks/", releases.Leaks.as_view(), name="release-leaks"),
    path("versions/", making.Versions.as_view(), name="release-versions"),
    path("deliveries/", making.Deliveries.as_view(), name="release-deliveries"),
    path("notes/", review.Notes.as_view(), name="released-notes"),
    path("notes/<uuid:note_id>/", review.Comparison.as_view(), name="compare"),
    path("findings/", review.Findings.as_view(), name="release-findings"),
    path("fixes/", review.Fixes.as_view(), name="release-fixes"),
    path("fixes/reach/", review.FixReach.as_view(), name="release-fix-reach"),
    path("fixes/<uuid:fix_id>/", review.FixDetail.as_view(), name="release-fix"),
]

project: list[URLPattern | URLResolver] = [
    path("releases/", making.Releases.as_view(), name="releases"),
    path("releases/previews/", making.Previews.as_view(), name="release-previews"),
    path("releases/previews/<uuid:plan_id>/", making.PreviewDetail.as_view(), name="release-preview"),
    path("releases/stopped/<uuid:plan_id>/", making.Stopped.as_view(), name="stopped-release"),
    path("releases/<uuid:release_id>/", include(one)),
    path("policies/", standing.Policies.as_view(), name="policies"),
    path("policies/<uuid:policy_id>/", standing.PolicyDetail.as_view(), name="policy"),
    path("opt-outs/", standing.OptOuts.as_view(), name="opt-outs"),
    path("opt-outs/<uuid:opt_out_id>/", standing.OptOutDetail.as_view(), name="opt-out"),
    path("release-key/", standing.KeyDetail.as_view(), name="release-key"),
    path("release-key/export/", standing.KeyExport.as_view(), name="export-release-key"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(project))]
