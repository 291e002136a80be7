"""One note a JSON object: our own format, doccano's, Prodigy's, and any table saved as JSON."""

from functools import lru_cache
from typing import Any

from apps.base.core.errors import InputError
from apps.corpora.core.notes import Span
from apps.formats.core.columns import NOTE_ROLES, assign, first_named, listed, plain
from apps.formats.core.context import Context, Draft, NothingToReadError
from apps.formats.core.markup import without_markup
from apps.formats.core.readers.span_lists import DOCCANO, looks_like_spans, marks_of, spans_of
from apps.formats.core.sources import Source

_ROLES = {role: NOTE_ROLES[role] for role in ("text", "id", "patient", "spans")}
SPAN_KEYS = frozenset({"label", "labels", "entities", "annotations", "ents", "ner", "phi"})
_TOOL_KEYS = {
    "prodigy": frozenset({"tokens", "answer", "relations"}),
    "doccano": frozenset({"relations", "comments", "annotationapprover"}),
    "label-studio": frozenset({"annotationid", "leadtime", "createdat", "updatedat"}),
}
SEVERAL_ANNOTATORS = "Notes with spans by several annotators, all of which were kept (--annotator takes one's)"


@lru_cache(maxsize=256)
def _layout(keys: tuple[str, ...], asked: tuple[str | None, ...]) -> dict[str, str]:
    return assign(keys, _ROLES, dict(zip(_ROLES, asked, strict=True)))[0]


def fields_of(record: dict[str, Any], context: Context, source: Source, line: int) -> tuple[Draft, dict[str, str]]:
    """The note in a record, with every other field as its metadata; and the key of each role."""
    options, report = context.options, context.report
    asked = (options.text_column, options.id_column, options.patient_column, options.spans_column)
    chosen = _layout(tuple(record), asked)
    meta = {key: value for key, value in record.items() if key not in chosen.values()}
    for key in [key for key in meta if key.lower() in ("meta", "metadata")]:
        if isinstance(meta[key], dict | None):
            meta.update(meta.pop(key) or {})
        elif key == "meta":
            raise InputError('"meta" must be an object, such as {"specialty": "Urology"}')
    names = {role: record.get(chosen.get(role, "")) for role in ("id", "patient")}
    if len(chosen) < len(_ROLES):
        _take_from_meta(names, meta, chosen, context)
    if not report.count:
        report.columns, report.chosen, report.meta_columns = (
            [*chosen.values(), *meta][:500],
            dict(chosen),
            list(meta)[:500],
        )
    if "text" not in chosen:
        wanted = options.text_column or "text"
        raise NothingToReadError(
            f'there is no "{wanted}" field; name one (--text-column) of: {listed(list(record))}', source.name, line
        )
    text = record[chosen["text"]]
    if not isinstance(text, str):
        raise InputError(f'"{chosen["text"]}" must be a string')
    return Draft(text, name_of(names["id"], "id"), name_of(names["patient"], "patient"), None, meta, line), chosen


def _take_from_meta(names: dict[str, Any], meta: dict[str, Any], chosen: dict[str, str], context: Context) -> None:
    """A field that was asked for may stand in `meta`."""
    for role, asked in (("id", context.options.id_column), ("patient", context.options.patient_column)):
        if asked and role not in chosen:
            key = next((key for key in meta if plain(key) == plain(asked.removeprefix("meta."))), None)
            if key is None and not context.report.count:
                raise InputError(f'there is no "{asked}" field')
            names[role] = meta.get(key or "")


def name_of(value: Any, role: str) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool | list | dict):
        raise InputError(f'"{role}" must be a string or a number')
    return None if value is None else str(value)


def draft(record: dict[str, Any], context: Context, source: Source, line: int) -> Draft:
    note, chosen = fields_of(record, context, source, line)
    key, tool = chosen.get("spans"), None
    if key is None and context.options.spans_column is None:
        key = _span_key(record)
        note.meta.pop(key or "", None)
    items = record.get(key or "")
    if "_input_hash" in record or "_task_hash" in record or ("answer" in record and key == "spans"):
        tool, items = "prodigy", _accepted(record, items, context, source, line)
    elif key and key != chosen.get("spans"):
        tool = _tool(key, items)
    if context.options.format in _TOOL_KEYS:
        tool = context.options.format
    if tool:
        context.format = tool
        if note.patient is None and context.options.patient_column is None:  # These tools pass it through in `meta`.
            note.patient = name_of(note.meta.pop(first_named(note.meta, NOTE_ROLES["patient"]) or "", None), "patient")
        note.meta = {k: v for k, v in note.meta.items() if plain(k) not in _TOOL_KEYS[tool] and not k.startswith("_")}
    if items is not None:
        note.spans = _spans(note.text, items, tool, context, source, line)
    elif chosen["text"] != "text":
        note.text = without_markup(note.text, context, source, line)
    if "annotation_id" in record:
        as_one_annotators(note, context)
    return note


def _span_key(record: dict[str, Any]) -> str | None:
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    usual = [key for key in lists if key.lower() in SPAN_KEYS]
    # Label Studio's short export has them under whatever the project called its labels.
    labelled = [key for key, value in lists.items() if value and isinstance(value[0], dict) and "labels" in value[0]]
    found = (
        [key for key in usual if looks_like_spans(lists[key])] or labelled or [key for key in usual if not lists[key]]
    )
    return found[0] if found else None


def as_one_annotators(note: Draft, context: Context) -> None:
    """Label Studio's short exports repeat a task for each of its annotators."""
    annotator = note.meta.pop("annotator", None)
    note.meta = {key: value for key, value in note.meta.items() if plain(key) not in _TOOL_KEYS["label-studio"]}
    note.has_other_annotators = True
    if context.options.annotator not in (None, str(annotator)):
        note.spans = None


def _tool(key: str, items: Any) -> str | None:
    if not items or isinstance(items[0], list):
        return "doccano" if key.lower() in ("label", "labels") else None
    if "start_offset" in items[0]:
        return "doccano"
    return "label-studio" if "labels" in items[0] else None


def _accepted(record: dict[str, Any], items: Any, context: Context, source: Source, line: int) -> Any:
    answer = record.get("answer")
    if answer in ("reject", "ignore"):
        context.notice("Prodigy examples that were rejected or ignored, read without their spans", source, line)
        return None
    if isinstance(items, list):
        return [item for item in items if not (isinstance(item, dict) and item.get("answer") == "reject")]
    return [] if items is None and answer == "accept" else items


def _spans(text: str, items: Any, tool: str | None, context: Context, source: Source, line: int) -> list[Span] | None:
    if tool != "doccano" or not isinstance(items, list):
        return spans_of(text, marks_of(items, line), context, source)
    users = {str(item["user"]) for item in items if isinstance(item, dict) and "user" in item}
    if users and context.options.annotator:
        if context.options.annotator not in users:
            return None
        items = [
            item for item in items if isinstance(item, dict) and str(item.get("user")) == context.options.annotator
        ]
    elif len(users) > 1:
        context.notice(SEVERAL_ANNOTATORS, source, line)
    if any(isinstance(item, dict) and isinstance(item.get("label"), int) for item in items):
        context.notice("Notes whose labels are doccano's numbers, which --map-label can name", source, line)
    return spans_of(text, marks_of(items, line), context, source, DOCCANO)
