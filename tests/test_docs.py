"""The manual leads where it says, and names only settings and benchmarks that exist."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them."""
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.+)", prose(page))
    }


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


def test_every_link_leads_to_a_page_and_a_heading():
    broken = [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_links_to_every_page():
    assert not {page.resolve() for page in PAGES[1:]} - {target for target, _ in links(PAGES[0])}


def test_every_variable_that_is_named_is_read_somewhere():
    named = {name for page in PAGES for name in re.findall(r"CLINSYNTH_[A-Z_]*[A-Z]\b", page.read_text("utf-8"))}
    sources = [file for folder in ("apps", "clinsynth_web", "tests") for file in (ROOT / folder).rglob("*.py")]
    code = "".join(file.read_text("utf-8") for file in sources)
    assert named
    assert not {name for name in named if name not in code}


def test_the_listed_benchmarks_are_those_that_can_be_run():
    listed = re.findall(r"(?m)^\| `(\w+)` \|", prose(ROOT / "docs/benchmarks.md"))
    modules = (ROOT / "benchmarks").glob("*.py")
    runnable = {file.stem for file in modules if "__main__" in file.read_text("utf-8")} - {"peers_worker"}
    assert set(listed) == runnable
