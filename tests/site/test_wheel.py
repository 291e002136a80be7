"""A wheel holds all that the checkout does, and runs away from it."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.server import serving

pytestmark = pytest.mark.whole_site

ROOT = Path(__file__).parents[2]


def test_a_wheel_serves_its_own_templates_and_static_files(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    installed = tmp_path / "installed"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed)
    for folder, packed in {
        "apps": "apps",
        "templates": "clinsynth_web/templates",
        "static": "clinsynth_web/static",
    }.items():
        files = [path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts]
        assert [path for path in files if not (installed / packed / path.relative_to(ROOT / folder)).exists()] == []

    (installed / "clinsynth_web" / "static" / "marker.txt").write_text("from the wheel")
    with serving(tmp_path / "home", PYTHONPATH=str(installed)) as server:
        linked = re.findall(r'"/static/([^"]+)"', urlopen(server.address).read().decode())
        assert "css/layout.css" in linked
        assert urlopen(f"{server.address}/static/marker.txt").read() == b"from the wheel"
        for name in (*linked, "plotly/plotly.min.js"):
            assert urlopen(f"{server.address}/static/{name}").status == 200
