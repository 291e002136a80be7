import json

import pytest

from apps.base.core.errors import InputError
from clinsynth_web.backups.making import MANIFEST
from tests.fuzz.damage import unzipped, zipped
from tests.fuzz.site_targets import site_targets
from tests.fuzz.trials import assert_withstands

pytestmark = [
    pytest.mark.whole_site,
    pytest.mark.filterwarnings("ignore:.*received a naive datetime"),
    pytest.mark.usefixtures("db"),
]


@pytest.fixture
def targets(db):
    with site_targets() as found:
        yield found


def refusal(target, path, data):
    path.write_bytes(data)
    with pytest.raises(InputError) as refused:
        target.read(path)
    return str(refused.value)


def test_a_damaged_backup_or_trail_is_read_soundly_or_refused_clearly(targets, tmp_path):
    for name, target in targets.items():
        assert_withstands(name, target, tmp_path, 60)


def test_a_backups_damage_is_named_and_not_quoted(targets, tmp_path):
    target, path = targets["backup"], tmp_path / "backup.zip"
    whole = target.seeds["backup.zip"]
    members, table = unzipped(whole), "tables/projects_membership.jsonl"
    for name, old, new, cause in [
        (table, b"2020-01-02", b"Ana Ruiz", "is damaged in the table projects_membership; use another backup"),
        (table, b'"manager"', b"null", "is damaged in the table projects_membership; use another backup"),
        (table, b'"role"', b"[]", "is damaged in the table projects_membership; use another backup"),
        (table, b'0002"', b'0009"', "is damaged: a row refers to one that is missing; use another backup"),
        (MANIFEST, b'"files": [', b'"files": [7,', "is damaged, or is not a ClinSynth backup"),
    ]:
        assert refusal(target, path, zipped({**members, name: members[name].replace(old, new)})) == f"{path}: {cause}"

    target, flags = targets["backup-archive"], whole.index(b"PK\1\2") + 8
    assert "is encrypted" in refusal(target, path, whole[:flags] + b"\1" + whole[flags + 1 :])
    nested = zipped({f"backup/{name}": content for name, content in members.items()})
    assert "zip what is inside that folder" in refusal(target, path, nested)


def test_an_exported_trail_may_be_saved_as_utf16_and_its_faults_have_their_own_line(targets, tmp_path):
    target, path = targets["audit-extract"], tmp_path / "trail.jsonl"
    whole = target.seeds["trail.jsonl"]
    path.write_bytes(whole.decode().encode("utf-16"))
    target.read(path)
    changed = whole.replace(b'"number": 1', b'"number": NaN').replace(b"\n", b"\n\n")
    assert "line 3: the entry was altered" in refusal(target, path, changed)
    assert "line 1: is not a line" in refusal(target, path, whole.replace(b'"version": 1', b'"version": "1"', 1))
    head = json.dumps({"version": 1, "number": float("inf"), "mac": ""}).encode()
    assert "is damaged; restore it" in refusal(targets["audit-head"], path, head)
