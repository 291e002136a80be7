"""The editor's speed in Chromium, and many annotators saving at once: python -m benchmarks.annotation --data FOLDER.

It starts the real server on SQLite in a throwaway home folder. The notes are MEDDOCAN's (FOLDER/meddocan/train), joined
end to end to reach each length. A time runs from the key press to the end of the frame that shows its result.
"""

import argparse
import http.client
import json
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier
from typing import Any
from urllib.parse import urlsplit

import django
from playwright.sync_api import Page, sync_playwright

from apps.corpora.core.coverage import WORD
from apps.corpora.core.notes import Note
from apps.formats.core.reading import read_notes
from tests.chromium import launch
from tests.server import serving, site_environment

ANNOTATORS, NOTES_EACH, SAVES_A_NOTE = 20, 3, 15

# Resolves `window.shown` to the milliseconds from the next key press until a frame shows a change under `selector`.
STOPWATCH = """(selector) => {
  window.shown = new Promise((resolve) => {
    let pressed;
    const modifiers = ["Control", "Shift"];
    const listening = new AbortController();
    const note = (event) => modifiers.includes(event.key) || (pressed ??= event.timeStamp);
    addEventListener("keydown", note, { capture: true, signal: listening.signal });
    const watcher = new MutationObserver(() => {
      if (!pressed) return;
      watcher.disconnect();
      listening.abort();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
    });
    watcher.observe(document.querySelector(selector), { childList: true, subtree: selector !== "#note" });
  });
}"""
A_SPAN, A_NOTE, THE_CURSOR = "div:has(> #note)", "#note", "#here"


def timed(page: Page, key: str, shown: str) -> float:
    page.evaluate(STOPWATCH, shown)
    page.keyboard.press(key)
    return float(page.evaluate("window.shown"))


def report(what: str, times: list[float], target: int | None = None) -> bool:
    """Whether 95% of the times meet the target."""
    high = statistics.quantiles(times, n=20, method="inclusive")[-1]
    verdict = f"  target {target} ms: {'met' if high <= target else 'MISSED'}" if target else ""
    print(f"{what:<52} n={len(times):<5} median {statistics.median(times):5.0f} ms  95% {high:5.0f} ms{verdict}")
    return target is None or high <= target


class Site:
    def __init__(self, address: str, prose: str) -> None:
        from tests.factories import Team

        self.address, self.prose, self.team = address, prose, Team(language="es", scheme="meddocan")

    def batch(self, count: int, length: int, annotators: list[Any]) -> Any:
        from apps.annotation.services.batches import start_batch
        from apps.annotation.services.plans import Plan
        from apps.demo.waiting import completed

        corpus = self.team.corpus([Note(f"n{n}", self.prose[n * 5000 :][:length]) for n in range(count)])
        completed(start_batch(actor=self.team.manager, plan=Plan(corpus, count, double_share=0, annotators=annotators)))
        return corpus.batches.get()

    def open_editor(self, page: Page, count: int, length: int, spans: int) -> None:
        """On the first of `count` notes of this length, each of which has `spans` already."""
        from apps.annotation.core.marks import Mark, dump
        from apps.annotation.services.queue import movable, reassign
        from tests.annotation.pages import sign_in_quickly
        from tests.annotation.steps import take

        user = self.team.add(f"reader-of-{length}", "annotator")
        batch = self.batch(count, length, [user])
        if spans:
            reassign(actor=self.team.manager, batch=batch, assignments=movable(batch), to=user)
            for work in movable(batch):
                words = list(WORD.finditer(work.item.note.text))
                work.spans = dump(Mark(*word.span(), "FECHAS") for word in words[:: len(words) // spans][:spans])
                work.save()
        sign_in_quickly(page, self.address, user)
        page.goto(self.address + self.team.url("annotation:annotate", take(self.team, user).id))
        page.locator("#note:focus").wait_for()
        assert page.locator("#note mark").count() == spans


def use_editor(page: Page, notes: int, tags: int) -> tuple[list[float], list[float], list[float]]:
    """Tag `tags` words of each note, a screen apart, and finish it. The times of moves, spans and next notes."""
    moves, spans, turns = [], [], []
    for _ in range(notes):
        for _ in range(tags):
            page.keyboard.press("PageDown")
            moves.append(timed(page, "ArrowRight", THE_CURSOR))
            spans.append(timed(page, "1", A_SPAN))
            assert page.locator("#note mark.current.hue-rose").count()
            page.wait_for_timeout(150)  # Nobody tags faster.
        turns.append(timed(page, "Control+Enter", A_NOTE))
    return moves, spans, turns


def save_at_once(site: Site) -> bool:
    from apps.accounts.services import create_token
    from apps.annotation.models import Assignment

    users = [site.team.add(f"annotator-{number}", "annotator") for number in range(ANNOTATORS)]
    batch = site.batch(ANNOTATORS * NOTES_EACH, 10_000, users)
    tokens = [create_token(user=user, name="benchmark", days=1)[1] for user in users]
    api, together = site.team.url("api:assignments"), Barrier(ANNOTATORS)
    times: list[float] = []
    sent: dict[str, list[dict[str, Any]]] = {}

    def annotate(token: str) -> None:
        def post(path: str, body: dict[str, Any]) -> Any:
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            with closing(http.client.HTTPConnection(urlsplit(site.address).netloc, timeout=120)) as web:
                web.request("POST", api + path, json.dumps(body), headers)
                response = web.getresponse()
                assert response.status == 200, f"an annotator got {response.status}"
                return json.load(response)

        together.wait()
        for _ in range(NOTES_EACH):
            note = post("next/", {})
            words = list(WORD.finditer(note["text"]))[:SAVES_A_NOTE]
            sent[note["id"]] = [{"start": word.start(), "end": word.end(), "label": "FECHAS"} for word in words]
            for revision, span in enumerate(sent[note["id"]]):
                started = time.perf_counter()
                post(f"{note['id']}/changes/", {"key": str(revision), "revision": revision, "add": [span]})
                times.append(1000 * (time.perf_counter() - started))
            post(f"{note['id']}/changes/", {"key": "last", "revision": len(words), "action": "finish"})

    started = time.perf_counter()
    with ThreadPoolExecutor(ANNOTATORS) as pool:
        errors = [
            error for future in [pool.submit(annotate, token) for token in tokens] if (error := future.exception())
        ]
    rate = len(times) / (time.perf_counter() - started)
    stored = {str(one.id): one.spans for one in Assignment.objects.done().filter(item__batch=batch)}
    lost = sum(span not in stored.get(note, ()) for note, spans in sent.items() for span in spans)
    report(f"{ANNOTATORS} annotators without a pause: a save", times)
    print(
        f"{len(times)} saves, {rate:.0f} a second, on {len(stored)} notes: {lost} lost, {len(errors)} errors {errors}"
    )
    return not errors and stored == sent and len(stored) == ANNOTATORS * NOTES_EACH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    prose = "\n".join(note.text for note in read_notes(parser.parse_args().data / "meddocan/train"))
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder) / "home") as server:
        os.environ.update(site_environment(Path(folder) / "home"), DJANGO_SETTINGS_MODULE="clinsynth_web.settings")
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright's event loop looks asynchronous to Django.
        django.setup()
        site = Site(server.address, prose)
        print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
        with sync_playwright() as playwright, launch(playwright) as browser:
            page = browser.new_page(viewport={"width": 1366, "height": 860})
            site.open_editor(page, 21, 10_000, 0)
            moves, spans, turns = use_editor(page, 20, 5)
            met = [
                report("10,000 characters: the cursor moves", moves),
                report("10,000 characters: a span appears", spans, 50),
                report("10,000 characters: the next note appears", turns, 200),
            ]
            site.open_editor(page, 6, 200_000, 1000)
            moves, spans, turns = use_editor(page, 5, 10)
            report("200,000 characters, 1,000 spans: the cursor moves", moves)
            report("200,000 characters, 1,000 spans: a span appears", spans)
            report("200,000 characters, 1,000 spans: the next note", turns)
        met.append(save_at_once(site))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
