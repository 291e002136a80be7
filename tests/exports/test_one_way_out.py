import hashlib
import re
from pathlib import Path

import pytest

import apps
from apps.audit.models import Entry
from apps.exports import services
from apps.exports.services import Content, Export, ExportRefused, send


def download(team, name="Notes", write=lambda path: path.write_bytes(b"content") and None):
    export = Export(team.access(team.manager), Content.FIGURES, team.project)
    return send(export, name=name, suffix=".txt", write=write)


def test_a_download_is_audited_with_its_hash_and_leaves_no_file(team, site):
    assert b"".join(download(team)) == b"content"
    entry = Entry.objects.first()
    assert (entry.action, entry.actor) == ("export.send", team.manager.id)
    assert entry.details == {"content": "figures", "bytes": 7, "sha256": hashlib.sha256(b"content").hexdigest()}
    assert not list((site / "tmp").iterdir())


def test_a_guard_stops_a_download_before_it_is_written(team, monkeypatch):
    def refuse(export):
        raise ExportRefused("Not approved.")

    monkeypatch.setattr(services, "GUARDS", [refuse])
    with pytest.raises(ExportRefused):
        download(team, write=lambda path: pytest.fail("written"))
    assert Entry.objects.first().action == "export.refuse"


@pytest.mark.parametrize(("name", "filename"), [('../a"\r\nX: y', "a-x-y.txt"), ("病历", "figures.txt")])
def test_a_name_stays_a_name(team, name, filename):
    assert download(team, name)["Content-Disposition"] == f'attachment; filename="{filename}"'


def test_no_other_app_builds_a_download():
    root = Path(apps.__file__).parent
    builds = re.compile(r"FileResponse\(|StreamingHttpResponse|Content-Disposition")
    assert [str(p.relative_to(root)) for p in root.rglob("*.py") if builds.search(p.read_text())] == [
        "exports/services.py"
    ]
