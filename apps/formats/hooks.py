from django.db.models import Sum
from django.urls import reverse

from apps.base.templatetags.figures import counted
from apps.formats.importing.matching import imported_corpora
from apps.projects.access import MANAGERS, Access
from apps.projects.steps import Step, step


@step(order=10, roles=MANAGERS, in_checklist=True)
def import_notes(access: Access) -> Step:
    project, corpora = access.project, imported_corpora(access.project)
    if notes := corpora.aggregate(notes=Sum("note_count"))["notes"]:
        detail = f"{counted(notes, 'note')} in {counted(corpora.count(), 'corpus,corpora')}."
        return Step("Import notes", detail, reverse("corpora:list", args=[project.id]), "Browse", done=True)
    detail = (
        "Upload text files, a warehouse export or an annotated corpus. You see a preview before anything is stored."
    )
    return Step("Import notes", detail, reverse("formats:upload", args=[project.id]), "Import notes")
