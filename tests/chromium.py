"""Finding and starting Chromium, for tests and benchmarks."""

import os
import shutil
from pathlib import Path

HOW_TO_GET_ONE = (
    "no browser is installed, so the browser tests cannot run: install Chromium with your package manager "
    "(apt-get install chromium), run `.venv/bin/playwright install chromium`, or set CLINSYNTH_CHROMIUM to its path"
)

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def find_chromium(playwright):
    if chosen := os.environ.get("CLINSYNTH_CHROMIUM"):
        return shutil.which(chosen)
    installed = map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"))
    own = playwright.chromium.executable_path
    return next(filter(None, installed), own if Path(own).exists() else None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(playwright), args=_QUIET)
