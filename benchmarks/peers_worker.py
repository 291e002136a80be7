"""Runs one peer in the peers' own environment, which has none of ClinSynth: peers_worker.py presidio|philter-lite.

Reads a JSON list of lists of texts. Writes, for each list, each text's spans and the CPU-seconds that they took.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

Find = Callable[[str], list[tuple[int, int]]]


def presidio() -> tuple[Find, str]:
    """As it comes: every recogniser, en_core_web_lg, and no threshold."""
    import tldextract
    from presidio_analyzer import AnalyzerEngine

    # It would otherwise fetch the list of domain suffixes, of which it has a copy.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    analyzer = AnalyzerEngine()
    return lambda text: [(one.start, one.end) for one in analyzer.analyze(text, "en")], version("presidio-analyzer")


def philter_lite() -> tuple[Find, str]:
    """With its own filters. It says what to keep, so the spans are the letters and digits that it does not."""
    import philter_lite as philter

    filters = philter.load_filters(str(Path(philter.__file__).parent / "configs/philter_delta.toml"))

    def find(text: str) -> list[tuple[int, int]]:
        masked = philter.transform_text_asterisk(text, philter.detect_phi(text, filters)[0])
        return [run.span() for run in re.finditer(r"\*+", masked) if any(map(str.isalnum, text[slice(*run.span())]))]

    return find, version("philter-lite")


def main() -> None:
    find, release = {"presidio": presidio, "philter-lite": philter_lite}[sys.argv[1]]()
    find("Seen by Dr. Lee on 3 May, who can be reached at lee@example.org.")  # Whatever loads late loads now.
    results = []
    for texts in json.load(sys.stdin):
        started = time.process_time()
        spans = [find(text) for text in texts]
        results.append({"spans": spans, "cpu_seconds": time.process_time() - started})
    json.dump({"version": release, "results": results}, sys.stdout)


if __name__ == "__main__":
    main()
