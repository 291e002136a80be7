from django.urls import URLPattern, URLResolver, include, path

from apps.readers.views import judging, lineups, reading, results, studies

of_a_study = [
    path("", studies.study_page, name="study"),
    path("corpora/new/", studies.from_candidates, name="add-candidates"),
    path("corpora/quick/", studies.from_release, name="add-release"),
    path("corpora/<uuid:corpus_id>/weaken/", studies.weaken, name="weaken"),
    path("readers/", studies.readers_page, name="readers"),
    path("readers/<uuid:reader_id>/admit/", studies.admit, name="admit"),
    path("readers/<uuid:reader_id>/withdraw/", studies.withdraw, name="withdraw"),
    path("results/<int:stage>/", results.results_page, name="results"),
    path("leaks/<int:stage>/", results.leaks_page, name="leaks"),
    path("<slug:table>.csv", results.table, name="table"),
    path("close/", studies.set_closed, {"closed": True}, name="close"),
    path("reopen/", studies.set_closed, {"closed": False}, name="reopen"),
    path("delete/", studies.delete, name="delete"),
]

at_a_desk = [
    path("notes/<int:number>/", reading.editor, name="note"),
    path("notes/<int:number>/feedback/", reading.practice_feedback, name="feedback"),
    path("patients/<int:number>/", reading.patient, name="patient"),
    path("marks/", reading.marks, name="marks"),
]

of_a_lineup = [
    path("", lineups.lineup_page, name="lineup"),
    path("judges/", lineups.judges_page, name="judges"),
    path("results/", lineups.results_page, name="lineup-results"),
    path("<slug:table>.csv", lineups.table, name="lineup-table"),
]

in_project: list[URLPattern | URLResolver] = [
    path("studies/", studies.study_list, name="list"),
    path("studies/new/", studies.from_candidates, name="new"),
    path("studies/quick/", studies.from_release, name="quick"),
    path("studies/<uuid:study_id>/", include(of_a_study)),
    path("studies/judging/new/", lineups.new, name="new-lineup"),
    path("studies/judging/corpora/", lineups.judged, name="judged"),
    path("studies/judging/<uuid:study_id>/", include(of_a_lineup)),
    path("judging/<uuid:study_id>/", judging.task, name="judging"),
    path("judging/<uuid:study_id>/notes/<int:number>/", judging.note, name="judged-note"),
    path("reading/<uuid:study_id>/", reading.task, name="task"),
    path("reading/<uuid:study_id>/stages/<int:stage>/corpora/<int:position>/", include(at_a_desk)),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
