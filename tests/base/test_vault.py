import pytest

from apps.base.core import vault as module
from apps.base.core.errors import InputError
from apps.base.core.vault import Vault

SECRETS = {"a.key": b"first secret", "releases/b.key": b"second secret"}


@pytest.fixture
def vault(tmp_path):
    vault = Vault(tmp_path / "keys", tmp_path / "elsewhere" / "master.key")
    for name, secret in SECRETS.items():
        vault.write(vault.folder / name, secret)
    return vault


def contents(vault):
    return {name: vault.read(vault.folder / name) for name in SECRETS}


def test_a_secret_is_read_back_and_is_in_no_file(vault, tmp_path):
    assert contents(vault) == SECRETS
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*.key")):
        assert b"secret" not in path.read_bytes()
        assert path.stat().st_mode & 0o077 == 0


def test_the_first_to_create_a_file_decides_what_it_holds(vault):
    assert [vault.read_or_create(vault.folder / "new.key", one) for one in (b"one", b"two")] == [b"one", b"one"]


def test_a_plain_file_is_read_and_can_be_encrypted_in_place(vault):
    path = vault.folder / "old.key"
    path.write_bytes(b"plain secret")
    assert vault.read(path) == b"plain secret"
    for _ in range(2):
        vault.encrypt_in_place(path)
    assert b"secret" not in path.read_bytes()
    assert vault.read(path) == b"plain secret"


def test_after_a_rotation_the_old_master_opens_only_old_backups(vault):
    backup = vault.folder.with_name("backup.key")
    backup.write_bytes((vault.folder / "a.key").read_bytes())
    count, retired = vault.rotate()
    assert (count, contents(vault)) == (2, SECRETS)
    old = Vault(vault.folder, retired)
    assert old.read(backup) == SECRETS["a.key"]
    with pytest.raises(InputError, match="is not its master key"):
        old.check()
    with pytest.raises(InputError, match="is not its master key"):
        vault.read(backup)


@pytest.mark.parametrize("writes", range(5))
def test_a_rotation_that_is_interrupted_anywhere_loses_nothing(vault, monkeypatch, writes):
    store, allowed = module._store, iter(range(writes))

    def store_until_the_power_fails(path, content):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        store(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(module, "_store", store_until_the_power_fails)
        with pytest.raises(KeyboardInterrupt):
            vault.rotate()
    assert contents(vault) == SECRETS
    vault.rotate()
    assert contents(vault) == SECRETS
    assert len(vault.master.read_text().split()) == 1


def test_a_lost_master_is_named_and_never_replaced(vault):
    vault.master.unlink()
    for use in (vault.check, vault.rotate, lambda: vault.write(vault.folder / "c.key", b"third")):
        with pytest.raises(InputError, match=r"master\.key cannot be read"):
            use()
    assert not vault.master.exists()


def test_a_master_that_an_editor_saved_still_works_and_a_cut_one_is_named(vault):
    text = vault.master.read_text()
    vault.master.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", " \r\n\r\n").encode())
    assert contents(vault) == SECRETS
    for damaged in (text[:-5], ""):
        vault.master.write_text(damaged)
        with pytest.raises(InputError, match="is damaged"):
            vault.check()
