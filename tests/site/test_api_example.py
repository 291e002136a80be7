"""The script in the API's manual, run as it is printed."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from apps.formats.core.writing import write_notes
from tests.factories import PASSWORD, ward_notes


def test_the_manuals_script_goes_from_a_zip_of_notes_to_a_release(live_server, team, tmp_path):
    if not (shutil.which("curl") and shutil.which("jq")) and not os.environ.get("CI"):
        pytest.skip("needs curl and jq")
    script = re.search(r"```bash\n(.*?)```", (Path(__file__).parents[2] / "docs" / "api.md").read_text(), re.DOTALL)[1]
    write_notes(ward_notes(9), "brat", tmp_path / "train.zip")
    write_notes(ward_notes(4, start=30), "brat", tmp_path / "dev.zip")
    variables = {"API": f"{live_server.url}/api/v1", "NAME": "manager", "PASSWORD": PASSWORD, "no_proxy": "localhost"}
    run = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=tmp_path,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout[run.stdout.index("{") :])["f1"] > 0.8
    released = [json.loads(line)["text"] for line in (tmp_path / "release.jsonl").read_text().splitlines()]
    assert len(released) == 4
    assert all(text.endswith(" for gout.") and "4472110" not in text for text in released)
