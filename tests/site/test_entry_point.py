import os
import subprocess
import sys
from pathlib import Path

import pytest

from clinsynth_web.cli import FILE_COMMANDS
from tests.command_line import clinsynth
from tests.server import site_environment

ROOT = Path(__file__).parents[2]
HEAVY = {"celery", "numpy", "pyarrow", "scipy", "torch", "transformers", "django.db.backends.sqlite3"}


@pytest.mark.parametrize("command", [(), *((name,) for name in FILE_COMMANDS)], ids=["clinsynth", *FILE_COMMANDS])
def test_help_loads_nothing_heavy_and_makes_no_home(tmp_path, command):
    result = clinsynth(*command, "--help", env=site_environment(tmp_path / "home", PYTHONPROFILEIMPORTTIME="1"))
    assert result.stdout.startswith("usage: clinsynth")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "clinsynth_web.cli" in imported
    assert not imported & HEAVY
    assert not (tmp_path / "home").exists()


def test_the_server_never_imports_torch(tmp_path):
    script = "import sys, clinsynth_web.wsgi, clinsynth_web.urls; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], env=site_environment(tmp_path), text=True).split()
    assert "apps.releases.views" in loaded
    assert not {"torch", "transformers"} & set(loaded)


def test_the_server_has_a_caption_for_what_commands_record(tmp_path):
    script = "import clinsynth_web.wsgi; from apps.audit.actions import CAPTIONS; print(*CAPTIONS)"
    known = subprocess.check_output([sys.executable, "-c", script], env=site_environment(tmp_path), text=True).split()
    assert {"site.backup", "site.restore", "site.rotate-key", "site.keys-lost"} <= set(known)


def test_manage_py_is_the_same_command():
    assert subprocess.check_output([sys.executable, ROOT / "manage.py"], text=True) == clinsynth("--help").stdout


def test_a_bad_setting_is_one_line_that_names_it(tmp_path):
    result = clinsynth("serve", env=site_environment(tmp_path, CLINSYNTH_IDLE_MINUTES="soon"))
    assert result.returncode == 1
    assert result.stderr == "clinsynth: cannot load the settings: CLINSYNTH_IDLE_MINUTES must be a number above 0\n"


def test_the_demo_never_touches_a_real_database(tmp_path):
    real = tmp_path / "real.sqlite3"
    result = clinsynth("audit", "verify", "--demo", env=site_environment(tmp_path, DATABASE_URL=f"sqlite:///{real}"))
    assert f"{tmp_path}{os.sep}demo has never run" in result.stderr
    assert not real.exists()
