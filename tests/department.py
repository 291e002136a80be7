"""Throwaway PostgreSQL and Redis servers on loopback. `python -m tests.department COMMAND...` runs one beside them."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

from tests.server import PATIENCE, wait_until

DATABASE = "CLINSYNTH_TEST_DATABASE_URL"
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

_reserved = []


def program(name):
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    return found or sys.exit(f"{name} is missing. On Debian: apt-get install postgresql redis-server")


def free_port():
    """It refuses connections until a server takes it by its number. Linux gives it to nobody who asks for any port."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    if sys.platform == "linux":
        _reserved.append(holder)
        return holder.getsockname()[1]
    with holder:  # Elsewhere it would be in the server's way.
        return holder.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _plain_environment():
    """Neither server starts in a locale that is not installed."""
    return {**os.environ, "LC_ALL": "C"}


@contextmanager
def postgresql(*settings):
    """Yields the URL of its first database."""
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    # That user may be unable to enter root's own TMPDIR.
    with tempfile.TemporaryDirectory(prefix="clinsynth-postgresql-", dir="/tmp" if owner else None) as folder:
        if owner:
            shutil.chown(folder, **owner)
        data, log, port = f"{folder}/data", Path(folder, "log"), free_port()

        def run(name, *arguments):
            options = {"cwd": folder, "env": _plain_environment(), "stdin": subprocess.DEVNULL, **owner}
            done = subprocess.run([program(name), "-D", data, *arguments], capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stderr + (log.read_text()[-2000:] if log.exists() else "")

        run("initdb", "--username=clinsynth", "--auth=trust", "--encoding=UTF8", "--no-sync", "--locale=C.UTF-8")
        own = (f"port={port}", "listen_addresses=127.0.0.1", "unix_socket_directories=")
        run("pg_ctl", "start", "-l", log, "-t", str(PATIENCE), "-o", " ".join(f"-c {one}" for one in (*own, *settings)))
        try:
            yield f"postgres://clinsynth@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-t", str(PATIENCE), "-m", "immediate")


def new_database(url):
    """The URL of an empty database on the same server."""
    import psycopg

    name = f"site_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


class Redis:
    """It keeps nothing on disk, so a restart loses every message."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        options += ["--dir", tempfile.gettempdir(), "--dbfilename", f"none-{self.port}.rdb"]  # It would load dump.rdb.
        self.process = subprocess.Popen([program("redis-server"), *options], env=_plain_environment(), **QUIET)
        wait_until(lambda: listens(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, "Redis did not start"

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


if __name__ == "__main__":
    program("redis-server")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with postgresql("fsync=off", "max_connections=200") as url:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, DATABASE: url}))
