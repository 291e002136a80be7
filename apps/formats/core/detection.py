"""A file's format, from its content."""

from apps.formats.core.context import Context
from apps.formats.core.sources import Source


def detect(source: Source, context: Context) -> str:
    if source.suffix == ".ann" or context.files.beside(source, ".ann"):
        return "brat"
    return "jsonl" if source.suffix in (".json", ".jsonl", ".ndjson") else "text"
