from importlib import import_module
from pathlib import Path


def routes(world):
    parts = sorted(path.stem for path in Path(__file__).parent.glob("routes_*.py"))
    return [one for part in parts for one in import_module(f"tests.oversight.{part}").routes(world)]
