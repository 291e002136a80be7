"""Label Studio's tasks, as it exports and imports them."""

from collections.abc import Iterator
from typing import Any

from apps.base.core.errors import InputError
from apps.formats.core.columns import NOTE_ROLES, first_named
from apps.formats.core.context import Context, Draft
from apps.formats.core.offsets import CODE_POINTS, UTF16, Mark
from apps.formats.core.readers.json_notes import SEVERAL_ANNOTATORS, fields_of, name_of
from apps.formats.core.readers.span_lists import marks_of, spans_of
from apps.formats.core.sources import Source

_PREDICTIONS = "predictions"


def draft(task: dict[str, Any], context: Context, source: Source, line: int) -> Draft:
    note, _ = fields_of(_with_text(task["data"], context), context, source, line)
    if context.options.id_column is None:
        note.id = note.id or name_of(task.get("id"), "id")
    annotations = _chosen(task, context, source, line)
    if annotations:
        each_ones = [list(_marks(annotation, line)) for annotation in annotations]
        if len({frozenset(mark[:3] for mark in marks) for marks in each_ones}) > 1:
            context.notice(SEVERAL_ANNOTATORS, source, line)
        if (
            any(each_ones)
            and note.text.startswith(("/data/", "http://", "https://", "s3://", "gs://"))
            and " " not in note.text
        ):
            raise InputError("the task has a link in place of its text; import the text itself into Label Studio")
        aligned = [spans_of(note.text, marks, context, source, (CODE_POINTS, UTF16)) for marks in each_ones]
        note.spans = aligned[0] if len(aligned) == 1 else list({span for spans in aligned for span in spans})
    return note


def _with_text(data: dict[str, Any], context: Context) -> dict[str, Any]:
    """A project names the text's field as it likes. With only one field that has words, that is the one."""
    if context.options.text_column or first_named(data, NOTE_ROLES["text"]):
        return data
    prose = [key for key, value in data.items() if isinstance(value, str) and " " in value]
    return {"text" if [key] == prose else key: value for key, value in data.items()}


def _chosen(task: dict[str, Any], context: Context, source: Source, line: int) -> list[dict[str, Any]]:
    wanted = context.options.annotator
    annotations = (
        task.get(_PREDICTIONS) if wanted == _PREDICTIONS else task.get("annotations") or task.get("completions")
    )
    if not isinstance(annotations, list | None) or not all(isinstance(each, dict) for each in annotations or ()):
        raise InputError("the task has no annotations in full; export the project as JSON")
    done = [each for each in annotations or () if not (each.get("was_cancelled") or each.get("skipped"))]
    if not done and task.get(_PREDICTIONS):
        context.notice(
            "Tasks with only a model's predictions, read without spans (--annotator predictions takes them)",
            source,
            line,
        )
    if wanted and wanted != _PREDICTIONS:
        return [each for each in done if wanted in _names(each.get("completed_by"))]
    return [each for each in done if each.get("ground_truth")] or done


def _names(annotator: Any) -> list[str]:
    return [str(annotator.get("id")), str(annotator.get("email"))] if isinstance(annotator, dict) else [str(annotator)]


def _marks(annotation: dict[str, Any], line: int) -> Iterator[Mark]:
    results = annotation.get("result") or []
    if not isinstance(results, list):
        raise InputError("an annotation's result must be a list")
    for result in results:
        value = result.get("value") if isinstance(result, dict) else None
        if not isinstance(value, dict):
            continue  # A relation.
        if "hypertextlabels" in value or "paragraphlabels" in value:
            raise InputError("the spans were made on HTML or paragraphs, and have no offsets in the text")
        if "labels" not in value and not ("taxonomy" in value and "start" in value):
            continue  # A choice or a comment.
        if value.get("start") is None or value.get("end") is None:
            raise InputError("a span has no offsets (start and end); export the project again as full JSON")
        paths = value.get("taxonomy") if isinstance(value.get("taxonomy"), list) else []
        labels = value.get("labels") or [path[-1] for path in paths or () if path and isinstance(path, list)]
        yield from marks_of([{**value, "labels": labels, "score": result.get("score")}], line)
