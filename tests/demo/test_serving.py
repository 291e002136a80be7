"""The demo as `make run` starts it, with real workers."""

import json
import re
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest

from apps.projects.models import Role
from tests.server import PATIENCE, serving, wait_until

pytestmark = pytest.mark.whole_site


class Api:
    def __init__(self, server):
        self.root, self.headers = f"{server.address}/api/v1/", {}
        self.passwords = dict(re.findall(r"^  (\w+) +([0-9a-f]{16})$", server.output, re.MULTILINE))
        token = self.call("tokens/", username="manager", password=self.passwords["manager"])["token"]
        self.headers["Authorization"] = f"Bearer {token}"
        self.root += f"projects/{self.rows('projects/')[0]['id']}/"

    def call(self, path, method="POST", **fields):
        return json.load(urlopen(Request(self.root + path, urlencode(fields).encode(), self.headers, method=method)))

    def rows(self, path):
        return self.call(path, "GET")["results"]


def test_the_demo_fills_itself_by_real_jobs_and_carries_on_after_its_training_is_cancelled(tmp_path):
    with serving(tmp_path / "home", "--demo") as server:
        api = Api(server)
        [training] = wait_until(lambda: [job for job in api.rows("jobs/") if job["kind"] == "train" and job["step"]])
        api.call(f"jobs/{training['id']}/cancel/")
        wait_until(lambda: "The demo is incomplete" in server.output)
        assert api.call(f"jobs/{training['id']}/", "GET")["state"] == "cancelled"
        assert api.rows("taggers/") == []
        passwords = api.passwords

    with serving(tmp_path / "home", "--demo") as server:
        api = Api(server)
        wait_until(lambda: "The demo" in server.output, seconds=6 * PATIENCE)
        assert "The demo's jobs have finished" in server.output, server.output
        assert api.passwords == passwords
        assert {member["role"] for member in api.rows("members/")} == set(Role.values)
        originals = [corpus for corpus in api.rows("corpora/") if corpus["origin"] == "imported"]
        assert [sum(corpus[count] for corpus in originals) for count in ("note_count", "patient_count")] == [300, 100]
        [trained] = [evaluation for evaluation in api.rows("evaluations/") if evaluation["tagger"]]
        assert 0 < trained["scores"]["leak_rate"] < 0.1
        assert trained["warnings"] == []
        assert len(api.rows("releases/")) == 1
