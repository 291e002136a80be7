import socket
import sqlite3
from contextlib import closing
from urllib.request import urlopen

import psutil
import pytest

from tests.command_line import clinsynth
from tests.server import is_alive, serving, site_environment, wait_until


@pytest.mark.whole_site
def test_a_plain_site_starts_empty_and_private_revives_a_worker_and_stops_with_all_its_processes(tmp_path):
    home = tmp_path / "home"
    with serving(home) as server:
        assert server.address.startswith("http://127.0.0.1:")
        assert f"{server.address}/join/" in server.output
        assert urlopen(server.address).url == f"{server.address}/sign-in/?next=/"
        assert home.stat().st_mode & 0o777 == 0o700
        with closing(sqlite3.connect(home / "clinsynth.sqlite3")) as database:
            assert database.execute("SELECT count(*) FROM accounts_user").fetchone() == (0,)
            assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert "already running" in clinsynth("serve", "--port", "0", env=site_environment(home)).stderr

        supervisor = psutil.Process(server.process.pid)
        [trainer] = [child for child in supervisor.children() if "training" in child.cmdline()]
        trainer.kill()
        wait_until(lambda: "The training worker stopped, and was started again" in server.output)
        processes = supervisor.children(recursive=True)
        assert len(processes) >= 5
    assert server.process.returncode == 0
    wait_until(lambda: not any(map(is_alive, processes)))

    assert "intact: 1 entry" in clinsynth("audit", "verify", env=site_environment(home)).stdout
    with closing(sqlite3.connect(home / "clinsynth.sqlite3")) as database:
        database.executescript("DROP TRIGGER audit_no_update; UPDATE audit_entry SET action = 'x'")
    tampered = clinsynth("audit", "verify", env=site_environment(home))
    assert (tampered.returncode, "entry 1 was altered" in tampered.stderr) == (1, True)


def test_a_port_in_use_is_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = clinsynth("serve", "--port", taken.getsockname()[1], env=site_environment(tmp_path))
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert "already in use" in result.stderr
