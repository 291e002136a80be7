"""A script's view of a running site."""

import re

import requests

from apps.formats.core.writing import write_notes
from tests.factories import PASSWORD
from tests.server import wait_until


class Script:
    def __init__(self, address, **headers):
        self.address, self.headers = address, headers

    def join(self, output):
        """Become the first administrator, by the link that a command printed, and start a project."""
        link, browser = self.address + re.search(r"/join/\S+", output)[0], requests.Session()
        browser.headers["Connection"] = "close"  # The server may drop an idle one just as it is used again.
        page = browser.get(link)
        fields = {"name": "Founder", "username": "founder", "password1": PASSWORD, "password2": PASSWORD}
        browser.post(link, {"csrfmiddlewaretoken": page.cookies["csrftoken"], **fields}).raise_for_status()
        self.root = "/api/v1/"
        self.headers["Authorization"] = f"Bearer {self.post('tokens/', username='founder', password=PASSWORD)['token']}"
        self.root += f"projects/{self.post('projects/', name='Ward', language='en', scheme='hipaa')['id']}/"
        return self

    def send(self, method, path, **options):
        return requests.request(method, self.address + self.root + path, headers=self.headers, **options)

    def get(self, path):
        return _whole(self.send("GET", path))

    def post(self, path, **fields):
        return _whole(self.send("POST", path, json=fields))

    def upload(self, notes, path):
        write_notes(notes, "jsonl", path)
        return _whole(self.send("POST", "imports/", files={"file": (path.name, path.read_bytes())}))

    def ended(self, job):
        def if_ended():
            now = self.get(f"jobs/{job['id']}/")
            return now["state"] not in ("queued", "running") and now

        return wait_until(if_ended)

    def result(self, job):
        job = self.ended(job)
        assert job["state"] == "succeeded", job["error"]
        return job["result"]

    def release(self, corpus, **how):
        release = self.result(self.post("releases/", source=corpus, **how))["release"]
        return release, self.download(release)

    def download(self, release):
        response = self.send("GET", f"releases/{release}/download/")
        assert response.ok, response.text
        return response.content


def _whole(response):
    assert response.ok, response.text
    return response.json()
