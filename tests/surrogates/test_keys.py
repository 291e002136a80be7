import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from apps.base.core.errors import InputError
from apps.surrogates.core import keys
from apps.surrogates.core.keys import Key, load_key, save_key
from apps.surrogates.core.sources import lists_digest


@pytest.fixture
def path(tmp_path):
    return tmp_path / "release.key"


@pytest.fixture
def key(path):
    key = Key.generate()
    assert save_key(key, path)
    return key


def test_a_key_is_saved_for_its_owner_alone_and_read_back(path, key):
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(path.parent.iterdir()) == [path]
    assert load_key(path) == key != Key.generate()


def test_of_racing_savers_one_wins(path):
    rivals = [Key.generate() for _ in range(16)]
    with ThreadPoolExecutor(8) as pool:
        saved = list(pool.map(save_key, rivals, [path] * 16))
    assert saved.count(True) == 1
    assert load_key(path) == rivals[saved.index(True)]


def test_a_key_is_never_overwritten(path, key):
    assert not save_key(Key.generate(), path)
    assert load_key(path) == key


def test_the_secret_is_in_neither_the_fingerprint_nor_the_repr():
    key = Key(b"correct horse battery staple")
    assert "horse" not in repr(key)
    assert len(key.fingerprint) == 12
    assert key.fingerprint not in key.secret.hex()


def test_a_passphrase_means_the_same_however_an_editor_saves_it(path):
    found = set()
    for content in ("correct horse battery staple".encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")):
        path.write_bytes(content)
        found.add(load_key(path))
    path.write_bytes(b"correct horse battery staple\r\n")
    assert found == {load_key(path)}


def test_random_bytes_are_a_key_and_the_file_is_left_alone(path):
    content = b"{" + bytes(range(200, 231))
    path.write_bytes(content)
    assert load_key(path) == load_key(path)
    assert path.read_bytes() == content


@pytest.mark.parametrize("content", [b"", b"\n", b"hunter2\n"])
def test_a_short_key_is_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"too short.*needs 16"):
        load_key(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer ClinSynth"),
        ({"scheme": 2}, "newer ClinSynth"),
        ({"lists": "0" * 64}, "other lists"),
        ({"secret": "ab" * 32}, "not a whole"),
        ({"secret": None}, "not a whole"),
    ],
)
def test_a_key_that_would_give_other_surrogates_is_refused(path, key, change, message):
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_key(path)


@pytest.mark.parametrize("part", [slice(0, 150), slice(60, None)])
def test_a_damaged_key_is_not_taken_for_a_passphrase(path, key, part):
    path.write_bytes(path.read_bytes()[part])
    with pytest.raises(InputError, match="not a whole"):
        load_key(path)


def test_a_passphrase_is_refused_when_the_lists_have_changed(path, monkeypatch):
    path.write_text("correct horse battery staple")
    monkeypatch.setattr(keys, "lists_digest", lambda: "changed")
    with pytest.raises(InputError, match="other lists"):
        load_key(path)


def test_the_installed_lists_are_those_of_the_first_scheme():
    assert lists_digest() == keys.SCHEME_1_LISTS
