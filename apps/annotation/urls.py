from django.urls import URLPattern, URLResolver, include, path

from apps.annotation.views import adjudication, batches, gold, guidelines, questions, reports, work

managing = [
    path("", batches.batch_list, name="batches"),
    path("batches/new/", batches.new_batch, name="new-batch"),
    path("batches/new-practice/", batches.new_practice, name="new-practice"),
    path("batches/<uuid:batch_id>/", batches.batch_page, name="batch"),
    path("batches/<uuid:batch_id>/reassign/", batches.reassign, name="reassign"),
    path("batches/<uuid:batch_id>/close/", batches.close, name="close"),
    path("batches/<uuid:batch_id>/delete/", batches.delete, name="delete"),
    path("questions/", questions.inbox, name="questions"),
    path("questions/<uuid:question_id>/", questions.question_page, name="question"),
    path("rounds/", reports.rounds, name="rounds"),
    path("agreement/", reports.agreement, name="agreement"),
    path("misses/", gold.possible_misses, name="misses"),
    path("misses/progress/", gold.search_progress, name="search-progress"),
    path("misses/<uuid:miss_id>/", gold.decide, name="decide"),
    path("gold/", gold.gold, name="gold"),
    path("gold/<uuid:version_id>/", gold.version_page, name="version"),
]

in_project: list[URLPattern | URLResolver] = [
    path("annotation/", include(managing)),
    path("annotate/", work.work, name="work"),
    path("annotate/start/<uuid:batch_id>/", work.start, name="start"),
    path("annotate/<uuid:assignment_id>/", work.annotate, name="annotate"),
    path("annotate/<uuid:assignment_id>/feedback/", work.feedback, name="feedback"),
    path("adjudicate/", adjudication.adjudications, name="adjudications"),
    path("adjudicate/<uuid:item_id>/", adjudication.adjudicate, name="adjudicate"),
    path("guidelines/", guidelines.guidelines, name="guidelines"),
    path("guidelines/edit/", guidelines.edit, name="edit-guidelines"),
    path("guidelines/<int:number>/", guidelines.guidelines, name="guideline-version"),
    path("guidelines/<int:number>/restore/", guidelines.edit, name="restore-guidelines"),
]

urlpatterns = [path("projects/<uuid:project_id>/", include(in_project))]
