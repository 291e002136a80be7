"""Notes in a table: a warehouse export, an OMOP `NOTE` table, or one of our own."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.columns import (
    LIKELY_ID,
    LIKELY_TEXT,
    LINES_OF,
    NOTE_ROLES,
    assign,
    find_column,
    first_named,
    listed,
    plain,
)
from apps.formats.core.context import Context, Draft, NothingToReadError
from apps.formats.core.markup import is_document, without_markup
from apps.formats.core.options import ReadOptions
from apps.formats.core.readers import clarity
from apps.formats.core.readers.json_notes import SPAN_KEYS, as_one_annotators
from apps.formats.core.readers.span_lists import marks_of, spans_of
from apps.formats.core.sources import Source
from apps.formats.core.tables.opening import known_names, open_table
from apps.formats.core.tables.table import Row, Table, alike, key_of

META_PREFIX = "meta."
_SPAN_CELL = re.compile(r"""\s*\[\s*(\{.*["'](start|start_offset|begin)["']|[\[(]\s*\d+\s*,\s*\d+\s*,)""", re.DOTALL)
# As R, pandas and Excel write a gap. `NULL` is not here: it gets this far only if it was marked as text.
_NO_PATIENT = frozenset({"N/A", "n/a", "#N/A", "NA", "<NA>", "nan", "NaN", "None", "none", "Null"})
_OWN_COLUMNS = ["id", "patient", "text"]  # In a table that we wrote, a stray tag is part of the note.
_PROSE = 25  # Characters, on average.


def asked_columns(options: ReadOptions) -> dict[str, str | None]:
    return {role: getattr(options, f"{role}_column") for role in NOTE_ROLES}


def header_names(options: ReadOptions) -> frozenset[str]:
    return known_names({**NOTE_ROLES, "encounter": LIKELY_ID}, asked_columns(options).values())


def read(source: Source, context: Context) -> Iterator[Draft]:
    with open_table(source, context, header_names(context.options)) as table:
        if context.format in ("csv", "tsv"):
            context.format = "tsv" if context.report.delimiter == "\t" else "csv"
        yield from drafts(table, source, context)


def drafts(table: Table, source: Source, context: Context) -> Iterator[Draft]:
    chosen = _choose(table, source, context)
    rows = _complete(table, chosen, source, context)
    if "line" in chosen or "version" in chosen:
        rows = clarity.joined(rows, chosen, source, context)
    roles = set(chosen.values())
    shared_ids = not context.options.id_column and plain(chosen.get("id", "")) in LIKELY_ID
    found = False
    for line, row in rows:
        try:
            draft = _draft(row, chosen, context, source, line)
        except InputError as error:
            raise InputError(error.cause, source.name, line) from None
        if draft is None:
            context.notice(clarity.NO_TEXT, source, line)
            continue
        for column, value in row.items():
            if column not in roles and value is not None and value != "":
                draft.meta.update(_meta(column, value))
        if "annotation_id" in row and "spans" in chosen:
            as_one_annotators(draft, context)
        draft.id_may_repeat, found = shared_ids, True
        yield draft
    if not found:
        raise NothingToReadError(f"its text column, {listed([chosen['text']])}, is empty in every row", source.name)


def _choose(table: Table, source: Source, context: Context) -> dict[str, str]:
    report, asked = context.report, asked_columns(context.options)
    chosen, missing = assign(table.columns, NOTE_ROLES, asked)
    if not report.count:
        report.columns, report.chosen = table.columns, chosen
    missing += [name for name in context.options.meta_columns or () if not _has_meta(table.columns, name)]
    if missing:
        error = NothingToReadError if "text" not in chosen else InputError
        raise error(f"has no column {missing[0]!r}; {table.choices}", source.name)
    sample = [row for _, row in table.sample()]
    if not asked["text"]:
        _settle_text(table, chosen, sample, source, context)
    _settle_lines(table, chosen, asked, sample, source, context)
    _settle_others(table, chosen, asked, sample)
    if ("line" in chosen or "version" in chosen) and "id" not in chosen:
        raise InputError("rows can be joined into notes only by a note id; name its column (--id-column)", source.name)
    if not report.count:
        report.meta_columns = [name for name in table.columns if name not in chosen.values()]
    if not sample:
        raise NothingToReadError("has a header but no rows, so it holds no notes", source.name)
    return chosen


def _has_meta(columns: list[str], name: str) -> bool:
    return any(find_column(columns, each) for each in (name, META_PREFIX + name, "meta"))


def _settle_text(
    table: Table, chosen: dict[str, str], sample: list[dict[str, Any]], source: Source, context: Context
) -> None:
    """A name such as `note` or `report` may head the text, or only a number or a remark."""
    free = [name for name in table.columns if name == chosen.get("text") or name not in chosen.values()]
    words = {
        name: [cell for row in sample if isinstance(cell := row.get(name), str) and " " in cell.strip()]
        for name in free
    }
    length = {name: sum(map(len, cells)) / max(len(sample), 1) for name, cells in words.items()}
    if "text" in chosen and plain(chosen["text"]) not in LIKELY_TEXT:
        return
    if "text" in chosen:
        chosen["text"] = max(
            [chosen["text"], *(name for name in free if plain(name) in LIKELY_TEXT)], key=length.__getitem__
        )
    prose = sorted(free, key=length.__getitem__, reverse=True)
    clear = prose and length[prose[0]] >= _PROSE and all(3 * length[name] < length[prose[0]] for name in prose[1:])
    if "text" in chosen and (length[chosen["text"]] or not clear):
        return
    if not (clear and table.named and context.may_guess):
        chosen.pop("text", None)
        raise NothingToReadError(f"cannot tell which column has the text (--text-column); {table.choices}", source.name)
    chosen["text"] = prose[0]
    context.report.tally.add(
        f"Tables whose text was taken from the column {listed(prose[:1])}, as it has the most words", source.name
    )


def _settle_lines(
    table: Table,
    chosen: dict[str, str],
    asked: dict[str, str | None],
    sample: list[dict[str, Any]],
    source: Source,
    context: Context,
) -> None:
    """Whether rows are parts or versions of notes."""
    free = [name for name in table.columns if name not in chosen.values()]
    if "id" not in chosen and any(clarity.is_ordinal(row.get(chosen.get("line", "")), "line") for row in sample):
        if asked["id"] is None and (whole := first_named(free, LINES_OF)):
            chosen["id"] = whole
        else:
            context.notice("Tables with a line column but no note id (--id-column), whose rows were not joined", source)
    if "line" in chosen and "version" not in chosen and asked["version"] is None:
        chosen.update({"version": dated} if (dated := first_named(free, ["contactdate"])) else {})
    for role in ("line", "version"):
        if role in chosen and not asked[role]:
            cells = [row.get(chosen[role]) for row in sample]
            if "id" not in chosen or not any(clarity.is_ordinal(cell, role) for cell in cells):
                del chosen[role]


def _settle_others(
    table: Table, chosen: dict[str, str], asked: dict[str, str | None], sample: list[dict[str, Any]]
) -> None:
    free = [name for name in table.columns if name not in chosen.values()]
    if "id" not in chosen and asked["id"] is None and (likely := first_named(free, LIKELY_ID)):
        keys = {str(row.get(likely)) for row in sample if row.get(likely)}
        if len(keys) == len(sample):
            chosen["id"] = likely
    if "spans" not in chosen and asked["spans"] is None:
        is_label_studios = "annotation_id" in free
        for name in free:
            if (name.lower() in SPAN_KEYS or is_label_studios) and any(
                _SPAN_CELL.match(str(row.get(name))[:500]) for row in sample
            ):
                chosen["spans"] = name
                break


def _complete(table: Table, chosen: dict[str, str], source: Source, context: Context) -> Iterator[Row]:
    """A row may leave out empty cells at its end, but a row that stops short of the note is a broken one."""
    first, above = table.columns[0], None
    for line, row in table.rows:
        if context.format in ("csv", "tsv") and len(row) < len(table.columns):
            if chosen["text"] not in row or (above and not alike(row[first], above[first])):
                cause = (
                    f"the row has {len(row)} of {len(table.columns)} cells; a cell with a line end in it needs quotes"
                )
                raise InputError(cause, source.name, line)
            context.notice("Rows with fewer cells than the header", source, line)
        above = row if len(row) < len(table.columns) and first != chosen["text"] else None
        yield line, row


def _draft(row: dict[str, Any], chosen: dict[str, str], context: Context, source: Source, line: int) -> Draft | None:
    text, cell = row.get(chosen["text"]), row.get(chosen.get("spans", ""))
    if isinstance(text, list | dict):
        raise InputError("the text must be a string")
    text = "" if text is None else str(text)
    spans = None
    if cell is not None and cell != "":
        spans = spans_of(text, marks_of(_structured(cell), line), context, source)
    elif text and (list(row)[:3] != _OWN_COLUMNS or is_document(text)):
        text = without_markup(text, context, source, line)
    if not text.strip() and not spans:
        return None
    note_id, patient = (
        key_of(row.get(chosen.get("id", "")), "note id"),
        key_of(row.get(chosen.get("patient", "")), "patient id"),
    )
    return Draft(text, note_id, None if patient in _NO_PATIENT else patient, spans, line=line)


def _structured(cell: Any) -> Any:
    """JSON, or the Python that pandas writes for a list; anything else is given back as it is."""
    if not isinstance(cell, str):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    try:
        return json.loads(json.dumps(ast.literal_eval(cell))) if len(cell) < 100_000 else cell
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def _meta(column: str, value: Any) -> dict[str, Any]:
    if column.lower() in ("meta", "metadata") and isinstance(fields := _structured(value), dict):
        return {key: each for key, each in fields.items() if each is not None}
    return {column.removeprefix(META_PREFIX): value.strip() if isinstance(value, str) else value}
