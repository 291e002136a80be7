from pathlib import Path

import pytest

from apps.base.core.errors import InputError
from apps.base.core.outputs import atomic_file, atomic_folder
from apps.base.core.site_keys import site_key


def fail_while_writing(output):
    with pytest.raises(ZeroDivisionError), output as staged:  # noqa: PT012
        (staged / "part" if staged.is_dir() else staged).write_text("half")
        raise ZeroDivisionError


@pytest.mark.parametrize("atomic", [atomic_file, atomic_folder])
def test_a_failure_leaves_nothing_not_even_a_parent(tmp_path, atomic):
    fail_while_writing(atomic(tmp_path / "new" / "deeper" / "out"))
    assert not list(tmp_path.iterdir())


def test_a_failure_keeps_the_earlier_file_and_success_is_private(tmp_path):
    target = tmp_path / "out"
    target.write_text("earlier")
    fail_while_writing(atomic_file(target))
    assert target.read_text() == "earlier"
    with atomic_file(target) as staged:
        staged.write_text("later")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("later", 0o600)


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(InputError, match="already holds files"), atomic_folder(tmp_path, replaces="model.json"):
        pass
    assert (tmp_path / "thesis.txt").exists()


def test_a_damaged_site_key_is_refused_and_not_replaced(tmp_path):
    (tmp_path / "keys").mkdir()
    (tmp_path / "keys" / "audit.key").write_text("clinsynth-site-key-1:abc")
    with pytest.raises(InputError, match="damaged"):
        site_key(tmp_path, "audit")


def test_output_to_a_redirected_descriptor_overwrites_nothing_and_is_not_overwritten(tmp_path):
    log = tmp_path / "all.jsonl"
    with log.open("wb", buffering=0) as opened:
        opened.write(b"before\n")
        with atomic_file(Path(f"/dev/fd/{opened.fileno()}")) as staged:
            staged.write_text("output\n")
        opened.write(b"after\n")
    assert log.read_text() == "before\noutput\nafter\n"
