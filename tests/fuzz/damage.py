"""Ways to damage a file. They reach into archives and structures and pack them again, so no checksum stops them."""

import base64
import gzip
import io
import json
import re
import struct
import zipfile
import zlib
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal


class Literal(str):
    """JSON that `json.dumps` would not write."""


NUMBERS = [0, 1, -1, 2, 7, 255, 2**31, 2**32, 2**63, -(2**63) - 1, 10**30, 10**400, 0.5, -0.5, 1e308, 7.0]
WORDS = [
    *("", " ", "\n", "\r\n", "\0", "a\0b", "\ud800", "\udc80", "\ufeff", "🙂", "é", "İß", "²", "٣", "x" * 300),
    *(
        "-1",
        "0",
        "7.0",
        "1e999",
        "nan",
        "inf",
        "9" * 20,
        "9" * 5000,
        "0000-00-00",
        "0001-01-01T00:00+23:00",
        "2/30/2020",
    ),
    *(".", "..", "/", "a/../b", "%00", "%ff", "NULL", "true", '"', "'", "\\", ",", "|", "\t", "[[0,1,2]]", "{}", "=1"),
    *("{\\rtf1 \\u-1?\\'zz\\bin9 ", "{\\rtf1\\ansicpg0 \\'e9}", "<p>&#0;&#xd800;", "&#" + "9" * 5000, "_x0000__xD800_"),
    *("utf-7", "idna", "punycode", "unicode_escape", "undefined", "text/html", "text/plain; charset=utf-16", "#"),
]
LITERALS = ["NaN", "Infinity", "-Infinity", "1e999", "9" * 5000, *("[" * n + "]" * n for n in (40, 400, 5000))]
VALUES = [None, True, False, [], {}, [None], [[]], [{}], {"": None}, [0, 0, 0], *NUMBERS, *map(Literal, LITERALS)]
BYTES = [b"\xff", b"\xff\xff\xff\xff", b"\0\0\0\0", b"\xff\xff\xff\x7f", b"\xff\xfe", b"\x1f\x8b\x08", b"PK\3\4"]
ENCODINGS = ["utf-16", "utf-16-be", "utf-32", "utf-8-sig", "cp1252", "cp850"]

_UNREADABLE_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)
_PIECE = re.compile(rb"""[^\s,;|"'<>=:{}\[\]\\/]+""")


def damage(data, rng, scramble=None, *, outside=True):
    """One fault more. `scramble` may be a fuzzer's own change of bytes. With `outside` off, a zip stays a zip."""
    if not outside or rng.random() < 0.8:
        for way in (_in_zip, _in_gzip, _in_parquet, _in_safetensors, _in_json):
            if (changed := way(data, rng, scramble)) is not None:
                return changed
    if scramble and rng.random() < 0.5:
        return scramble(data)
    return rng.choice(_PLAIN_WAYS)(data, rng) if data else b"\0"


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content.encode() if isinstance(content, str) else content)
    return packed.getvalue()


def unzipped(data):
    """`None` for what is no whole zip."""
    with suppress(*_UNREADABLE_ZIP), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name}
    return None


def _in_zip(data, rng, scramble):
    if not (members := data.startswith(b"PK") and unzipped(data)):
        return None
    name, way = rng.choice(list(members)), rng.random()
    if way < 0.04:
        del members[name]
    elif way < 0.1:
        other = rng.choice([f"{name}/a.txt", f"a/{name}", f"{name}.gz", f"/{name}", name.upper(), name + "x" * 300])
        members[other] = members[name] if rng.random() < 0.5 else members.pop(name)
    else:
        members[name] = damage(members[name], rng, scramble)
    return zipped(members)


def _in_gzip(data, rng, scramble):
    try:
        inner = gzip.decompress(data)
    except (OSError, EOFError, zlib.error):
        return None
    return gzip.compress(damage(inner, rng, scramble), 1, mtime=0)


def _in_parquet(data, rng, scramble):
    """A whole file, with a column of a type that nobody expects there."""
    if not data.startswith(b"PAR1") or rng.random() < 0.5:
        return None
    import pyarrow
    import pyarrow.parquet

    odd = [b"\xff", b"\0", [b"\xff"], Decimal("7.0"), date.max, time(), timedelta(1), datetime(1, 1, 1, tzinfo=UTC)]
    odd += [float("inf"), float("nan"), 2**62, True, "\0", [], [[1]], {"start": 0}, [{"start": 0.5, "end": None}]]
    columns = {"id": ["1"], "patient": ["p"], "text": ["Seen."]}
    columns[rng.choice([*columns, "spans", "meta", "line", "version", "name", "dob", "\0", ""])] = [rng.choice(odd)]
    packed = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), packed)
    return packed.getvalue()


def _in_safetensors(data, rng, scramble):
    if data[8:10] != b'{"' or (size := struct.unpack_from("<Q", data)[0]) > len(data):
        return None
    header, body = data[8 : 8 + size], data[8 + size :]
    if rng.random() < 0.3:
        return data[: 8 + size] + rng.choice([b"\xff", b"\x7f", b"\0"]) * len(body)
    header = _in_json(header, rng, scramble) or header
    return struct.pack("<Q", len(header)) + header + body


def _in_json(data, rng, scramble):
    for parts in ([data], data.splitlines()):
        with suppress(ValueError, RecursionError):
            if parts and isinstance(value := json.loads(parts[at := rng.randrange(len(parts))]), dict | list):
                return b"\n".join([*parts[:at], _written(_changed(value, rng, scramble)).encode(), *parts[at + 1 :]])
    return None


def _changed(value, rng, scramble):
    if value and isinstance(value, dict | list) and rng.random() < 0.93:
        key, way = rng.choice(list(value) if isinstance(value, dict) else range(len(value))), rng.random()
        if way < 0.06:
            del value[key]
        elif way < 0.1 and isinstance(value, dict):
            value[rng.choice(WORDS)] = value[key] if rng.random() < 0.5 else value.pop(key)
        elif way < 0.1:
            value.append(value[key])
        else:
            value[key] = _changed(value[key], rng, scramble)
        return value
    if isinstance(value, str) and rng.random() < 0.6:
        with suppress(ValueError):
            if len(value) > 30:
                return base64.b64encode(damage(base64.b64decode(value, validate=True), rng, scramble)).decode()
        inner = damage(value.encode(errors="surrogatepass"), rng, scramble).decode(errors="surrogateescape")
        return rng.choice([rng.choice(WORDS), value + rng.choice(WORDS), inner])
    if type(value) in (int, float) and rng.random() < 0.6:
        return rng.choice(NUMBERS)
    return rng.choice([rng.choice(VALUES), rng.choice(VALUES), rng.choice(WORDS), [value], {"a": value}])


def _written(value):
    literals = []

    def marked(one):
        if isinstance(one, Literal):
            literals.append(one)
            return "\1literal"
        if isinstance(one, dict):
            return {key: marked(each) for key, each in one.items()}
        return [marked(each) for each in one] if isinstance(one, list) else one

    return json.dumps(marked(value)).replace('"\\u0001literal"', "".join(literals))


def _piece(data, rng):
    """A cell, an attribute, a word or a number becomes another, or a copy of one from elsewhere."""
    start = rng.randrange(len(data))
    if not (pieces := list(_PIECE.finditer(data, max(start - 500, 0), start + 500))):
        return _bytes(data, rng)
    old, other = rng.choice(pieces), rng.choice(pieces)[0]
    word = str(rng.choice(rng.choice([WORDS, WORDS, NUMBERS, LITERALS]))).encode(errors="surrogatepass")
    return data[: old.start()] + rng.choice([word, word, old[0] + word, other]) + data[old.end() :]


def _bytes(data, rng):
    at = rng.randrange(len(data))
    if rng.random() < 0.3:  # Binary formats keep their sizes and offsets at either end.
        at = rng.choice([at % 64, max(len(data) - 1 - at % 200, 0)])
    new, way = (
        rng.choice([rng.choice(BYTES), rng.randbytes(1), bytes([data[at] ^ 1 << rng.randrange(8)])]),
        rng.random(),
    )
    if way < 0.1:
        return data[:at]
    return data[:at] + new + data[at + (len(new) if way < 0.7 else rng.choice([0, 4, 40])) :]


def _lines(data, rng):
    lines = data.splitlines(keepends=True)
    at, other = rng.randrange(len(lines)), rng.choice(lines)
    lines[at : at + rng.randrange(2)] = rng.choice([[], [other], [other] * 50 if len(other) < 500 else []])
    return b"".join(lines)


def _flood(data, rng):
    """A few characters many times over, which shows a pattern that takes quadratic time."""
    at = rng.randrange(len(data))
    repeated = data[at : at + rng.choice([1, 1, 2, 4, 8])]
    return data[:at] + repeated * (60_000 // len(repeated)) + data[at:]


def _saved_otherwise(data, rng):
    if rng.random() < 0.2:
        return gzip.compress(data, 1, mtime=0)
    return data.decode(errors="replace").encode(rng.choice(ENCODINGS), errors="replace")


_PLAIN_WAYS = [*[_piece] * 20, *[_bytes] * 12, *[_lines] * 5, *[_saved_otherwise] * 2, _flood]
