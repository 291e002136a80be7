"""A file's format, from its content. Its suffix only settles what the content leaves open."""

import json
import re
from collections.abc import Collection

from apps.base.core.errors import InputError
from apps.formats.core.columns import NOTE_ROLES, SURE_TEXT, plain
from apps.formats.core.context import Context, NothingToReadError
from apps.formats.core.decoding import BLOCK, Decoded, evident_codec, split_lines
from apps.formats.core.jsonstream import WRAPPERS
from apps.formats.core.readers import conll, physionet
from apps.formats.core.sources import Source
from apps.formats.core.tables.delimited import DELIMITERS, layout_of

_UNREADABLE = {
    b"%PDF-": "is a PDF; extract its text first",
    b"\xd0\xcf\x11\xe0": "is an old or encrypted Office file; save it as .xlsx, CSV or text, with no password",
    b"SQLite format 3\0": "is a database; export the table as CSV or Parquet",
    **dict.fromkeys(
        (b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ", b"BZh91AY", b"\x28\xb5\x2f\xfd"),
        "is an archive other than zip or gzip; unpack it first",
    ),
    **dict.fromkeys((b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*"), "is an image; extract its text first"),
}
_BY_SUFFIX = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".csv", ".tsv", ".psv", ".tab"), "csv"),
    **dict.fromkeys((".conll", ".iob", ".iob2", ".bio"), "conll"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "markup"),
    ".xml": "i2b2-2014",
}
_OTHER_SUFFIXES = frozenset({*_BY_SUFFIX, ".xlsx", ".parquet", ".pdf", ".docx", ".png", ".jpg"})
_HIGHEST_HEADER = 10
_CONTROL = bytes([*range(0x09), *range(0x0E, 0x1B)])
_PROLOG = r"\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*)*+"
_ROOT = re.compile(rf"{_PROLOG}<(?:!DOCTYPE\s+)?(?:[\w.-]+:)?([\w.-]+)", re.DOTALL | re.IGNORECASE)
_JSON_KEYS = frozenset(
    {*WRAPPERS, *SURE_TEXT, "resourcetype", "signal", "asets", "types", "featurestructures", "annotations"}
)


def detect(source: Source, context: Context, known: Collection[str]) -> str:
    """The name of a reader. `known` holds the column names by which a table's header is recognised."""
    if source.suffix == ".ann" or (source.suffix in (".txt", "") and context.files.beside(source, ".ann")):
        return "brat"
    if source.suffix == ".phrase":
        raise NothingToReadError("holds only spans; name the file of records beside it, or their folder", source.name)
    if binary := _binary_format(source, context):
        return binary
    chunk = next(Decoded(source, context.options.encoding).chunks(), "")
    head = chunk.lstrip()
    if not head and len(chunk) < BLOCK // 4:
        raise NothingToReadError("the file is empty", source.name)
    if physionet.START.match(head):
        return "physionet"
    if head.startswith("{\\rtf"):
        return "markup"
    if _is_json(head, known, len(chunk) < BLOCK // 4):
        return "jsonl"
    if head.startswith("<") and (xml := _xml_format(head)):
        return xml
    if _is_conll(head):
        return "conll"
    if _BY_SUFFIX.get(source.suffix) in (None, "jsonl") and _is_table(chunk, known, context):
        return "csv"
    if source.suffix in (".xlsx", ".parquet", ".zip"):
        raise InputError(f"is damaged, or is no {source.suffix} file", source.name)
    return _BY_SUFFIX.get(source.suffix, "text")


def fits(source: Source, format: str) -> bool:
    """Whether a file among others may be of the format that the user named."""
    if format in ("text", "brat"):
        return source.suffix in (".txt", ".text", ".ann", "") or (
            format == "text" and source.suffix not in _OTHER_SUFFIXES
        )
    return True


def _binary_format(source: Source, context: Context) -> str | None:
    with source.open() as file:
        head = file.read(4096)
    if head.startswith(b"PAR1\x15") or (head.startswith(b"PAR1") and source.suffix == ".parquet"):
        return "parquet"
    if head.startswith(b"PK\x03\x04"):
        return "xlsx"
    for mark, cause in _UNREADABLE.items():
        if head.startswith(mark):
            raise NothingToReadError(cause, source.name)
    if head[257:262] == b"ustar":
        raise NothingToReadError("is a tar archive; unpack it first, or use zip", source.name)
    if (
        not context.options.encoding
        and not evident_codec(head)
        and len(head) - len(head.translate(None, _CONTROL)) > max(len(head) / 20, 3)
    ):
        error = (
            InputError if source.suffix in (*_BY_SUFFIX, ".txt", ".xlsx", ".parquet", ".zip") else NothingToReadError
        )
        raise error("is damaged, or is not text nor any format that holds notes", source.name)
    return None


def _is_json(head: str, known: Collection[str], whole: bool) -> bool:
    """A note may well begin with a bracket, or even with a piece of JSON."""
    if not re.match(r'(\[\s*)?\{\s*"', head):
        return False
    keys = {plain(key) for key in re.findall(r'"([^"\\\n]{1,40})"\s*:', head[:4096])}
    if keys.isdisjoint(_JSON_KEYS) and keys.isdisjoint(known):
        return False
    try:
        _, end = json.JSONDecoder().raw_decode(head)
    except (ValueError, RecursionError):
        return not whole or not keys.isdisjoint(_JSON_KEYS)
    after = head[end:].lstrip(" \t")
    return after.lstrip()[:1] in ("", "{", "[", ",") or ("text" in keys and after[0] in "\r\n")


def _xml_format(head: str) -> str | None:
    found = _ROOT.match(head)
    root = found[1].lower() if found else ""
    if root == "html":
        return "markup"
    if root == "xmi":
        return "uima-xmi"
    if re.search(r"<RECORD\b[^<>]*>\s*(?:</?SMOKING\b[^<>]*>\s*)*<TEXT\b", head, re.IGNORECASE):
        return "i2b2-2006"
    if (
        root in ("deidi2b2", "meddocan")
        or head.startswith("<?xml")
        or "<!ENTITY" in head
        or re.search(r"<TEXT>\s*<!\[CDATA", head)
    ):
        return "i2b2-2014"
    return None


def _is_conll(head: str) -> bool:
    if head.startswith(conll.DOCSTART):
        return True
    if not re.search(r"[ \t](O|[BIESLU][-_]\S+)[ \t\r]*$", head[:1000], re.MULTILINE):
        return False
    lines = [line for line in split_lines(head[:8192])[:200] if line.strip() and not conll.is_comment(line)]
    rows = [line.split() for line in (lines[:-1] if len(head) > 8192 else lines)]
    tags = [row[-1] for row in rows if 2 <= len(row) <= 10 and conll.TAG.fullmatch(row[-1])]
    # "Vitamin B-12" and "Blood group O" end as tags do.
    evident = any(re.fullmatch(r".[-_][A-Za-z].+", tag) for tag in tags) or (
        all("\t" in line for line in lines) and not any(tag[2:].isdecimal() for tag in tags)
    )
    return evident and len(tags) >= max(2, 0.9 * len(rows))


def _is_table(head: str, known: Collection[str], context: Context) -> bool:
    """Prose has commas too. A table has a header that names its columns, and rows as wide as that."""
    options = context.options
    top = "\n".join(head[:8192].split("\n", _HIGHEST_HEADER)[:_HIGHEST_HEADER])
    cells = re.split(f"[\r\n{re.escape(DELIMITERS + (options.delimiter or ''))}]", top)
    if not any(len(cell) <= 200 and plain(cell) in known for cell in cells):  # Most notes end here, at little cost.
        return False
    layout = layout_of(head, known, options.delimiter)
    names = {plain(name) for name in layout.header}
    if not layout.header_line or (len(layout.header) < 2 and not options.text_column):
        return False
    if options.text_column and plain(options.text_column) in names:
        return True
    if "text" in known and names.isdisjoint(NOTE_ROLES["text"]):
        return False
    sure, found = not names.isdisjoint(SURE_TEXT), len(names.intersection(known))
    if found < 2:
        return sure and layout.header_line == 1 and layout.regular == 1 and not layout.header[1].startswith(" ")
    return layout.header_line <= _HIGHEST_HEADER and (sure or layout.regular > 0.5)
