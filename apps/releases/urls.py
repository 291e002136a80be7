from django.urls import URLPattern, URLResolver, include, path

from apps.releases.views import making, releases, review, standing

one = [
    path("", releases.release_page, name="release"),
    path("download/", releases.download, name="download"),
    path("answer-key/", releases.answer_key, name="answer-key"),
    path("crosswalk/", releases.crosswalk, name="crosswalk"),
    path("policy/", releases.policy_file, name="policy-file"),
    path("measure/", releases.measure, name="measure"),
    path("next/", making.next_delivery, name="next"),
    path("review/", review.review, name="review"),
    path("notes/<uuid:note_id>/", review.compare, name="compare"),
    path("fixes/", review.fixes, name="fixes"),
    path("fixes/reach/", review.reach, name="reach"),
    path("fixes/scan/", review.fix_scan, name="fix-scan"),
    path("fixes/<uuid:fix_id>/remove/", review.remove_fix, name="remove-fix"),
    path("versions/", review.new_version, name="new-version"),
]

every: list[URLPattern | URLResolver] = [
    path("", releases.release_list, name="list"),
    path("new/", making.new_release, name="new"),
    path("previews/<uuid:plan_id>/", making.preview, name="preview"),
    path("stopped/<uuid:plan_id>/", making.stopped, name="stopped"),
    path("policies/", standing.policy_list, name="policies"),
    path("policies/new/", standing.edit_policy, name="new-policy"),
    path("policies/<uuid:policy_id>/", standing.edit_policy, name="policy"),
    path("opt-outs/", standing.opt_out_list, name="opt-outs"),
    path("opt-outs/<uuid:opt_out_id>/remove/", standing.remove_opt_out, name="remove-opt-out"),
    path("key/", standing.key_page, name="key"),
    path("<uuid:release_id>/", include(one)),
]

urlpatterns = [path("projects/<uuid:project_id>/releases/", include(every))]
