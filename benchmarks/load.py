"""How quickly a large site answers while people work on it.

    DATABASE_URL=... CLINSYNTH_HOME=... python -m benchmarks.load [--seconds 300] [--people 50] [--seed 0]
    DATABASE_URL=... CLINSYNTH_HOME=... python -m benchmarks.load --every-page

The site is one that `benchmarks.million` has left: a project with the account `manager`, an imported corpus, a layer
over it and a release. This CHANGES the site: it adds accounts, an officer, a batch, an audit sample, a request for
approval and annotations. It starts `clinsynth web` on loopback, and times each wait from the first byte sent to the
last byte read, with any redirect. The people and their pauses are in `load_people`.
"""

import argparse
import os
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection

import django
import numpy as np

WARM_UP_SECONDS = 15
SEARCH = "Search: "


@contextmanager
def web_server() -> Iterator[int]:
    """Yields its port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-m", "clinsynth_web", "web", "--port", str(port)])
    try:
        deadline = time.monotonic() + 180
        while not _answers(port):
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit("The web server did not start.")
            time.sleep(0.5)
        yield port
    finally:
        server.terminate()
        server.wait()


def _answers(port: int) -> bool:
    with suppress(OSError):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    return False


def measure_load(seconds: float = 300, people: int = 50, seed: int = 0) -> dict[str, list[float]]:
    """Every wait in milliseconds, by kind of page. Django must be set up. Any error status ends it."""
    from benchmarks.load_people import people_on
    from benchmarks.load_site import prepared_site

    site = prepared_site(people, seed)
    with web_server() as port, ThreadPoolExecutor(people) as pool:
        start = time.monotonic() + WARM_UP_SECONDS
        working = [pool.submit(person.work, start, start + seconds) for person in people_on(site, port, seed)]
        waits = defaultdict(list)
        for person in working:
            for kind, milliseconds in person.result():
                waits[kind].append(milliseconds)
    return dict(waits)


def print_waits(waits: dict[str, list[float]]) -> None:
    def line(kind: str, own: Sequence[float]) -> None:
        if own:
            median, p95, longest = np.percentile(own, [50, 95, 100])
            print(f"| {kind} | {len(own):,} | {median:.0f} | {p95:.0f} | {longest:.0f} |")

    print("| Wait | Times | Median, ms | 95th percentile | Longest |\n|---|---|---|---|---|")
    for kind in sorted(waits):
        line(kind, waits[kind])
    line("**All searches**", [one for kind in waits if kind.startswith(SEARCH) for one in waits[kind]])
    line("**All but the editor**", [one for kind in waits if not kind.startswith("Editor") for one in waits[kind]])
    line("**All**", [one for own in waits.values() for one in own])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=300, help="after a warm-up that is not counted")
    parser.add_argument("--people", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0, help="chooses the queries, the pages and the pauses")
    parser.add_argument("--every-page", action="store_true", help="fetch every page and API list, alone, instead")
    given = parser.parse_args()
    if not os.environ.get("CLINSYNTH_HOME"):
        parser.error("set CLINSYNTH_HOME, and DATABASE_URL, to a site that may be changed")
    if given.people < 6:
        parser.error("--people must be 6 or more, so that every role has someone")
    os.environ["DJANGO_SETTINGS_MODULE"] = "clinsynth_web.settings"
    django.setup()
    if given.every_page:
        from benchmarks.load_routes import print_every_page

        print_every_page(given.people, given.seed)
    else:
        print_waits(measure_load(given.seconds, given.people, given.seed))


if __name__ == "__main__":
    main()
