import tempfile
from pathlib import Path

from apps.formats.models import Holds
from apps.formats.services import import_file
from apps.formats.uploads import copy_upload
from tests.factories import finished
from tests.routes import MANAGER, MEMBERS, OVERSEERS, SECRET, route


def routes(world):
    project, team = world.project, world.team
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        path.write_text(f"id,name\n{SECRET}-2,{SECRET}\n")
        for holds in (Holds.PATIENTS, Holds.STAFF):
            finished(import_file(actor=team.manager, project=team.project, path=path, holds=holds))
        path.write_text(f"id,text\n1,Mr. {SECRET} is well.\n")
        upload = copy_upload(actor=team.manager, project=team.project, path=path, holds=Holds.NOTES).id
    label, corpus = team.project.labels.last().id, world.corpus.id
    return [
        route("formats:labels", project, get=OVERSEERS),
        route("formats:add-label", project, get=MANAGER, post=MANAGER),
        route("formats:label", project, label, get=MANAGER, post=MANAGER),
        route("formats:move-label", project, label, post=MANAGER),
        route("formats:remove-label", project, label, post=MANAGER),
        route("formats:export", project, corpus, get=MANAGER, post=MANAGER),
        route("api:labels", project, get=MEMBERS, post=MANAGER),
        route("api:label-order", project, put=MANAGER),
        route("api:label", project, label, get=MEMBERS, patch=MANAGER, delete=MANAGER),
        route("api:export", project, corpus, get=MANAGER, post=MANAGER, shows_notes_to=MANAGER),
        route("api:export-preview", project, corpus, post=MANAGER),
        route("formats:upload", project, get=MANAGER, post=MANAGER),
        route("formats:preview", project, upload, get=MANAGER, post=MANAGER, shows_notes_to=MANAGER),
        route("formats:add", project, upload, post=MANAGER),
        route("formats:checking", project, upload, get=MANAGER),
        route("formats:discard", project, upload, post=MANAGER),
        route("formats:patients", project, get=OVERSEERS),
        route("formats:remove-patients", project, post=MANAGER),
        route("formats:staff", project, get=OVERSEERS),
        route("formats:remove-staff", project, post=MANAGER),
        route("api:imports", project, post=MANAGER),
        route("api:uploads", project, get=MANAGER, post=MANAGER),
        route("api:upload", project, upload, get=MANAGER, patch=MANAGER, delete=MANAGER, shows_notes_to=MANAGER),
        route("api:import-upload", project, upload, post=MANAGER),
        route("api:patients", project, get=OVERSEERS, delete=MANAGER),
        route("api:patient-coverage", project, get=OVERSEERS),
        route("api:staff", project, get=OVERSEERS, delete=MANAGER),
    ]
