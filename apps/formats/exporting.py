"""A corpus as a file, in any writer's format, and by default in the shape that it came in."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import FileResponse

from apps.base.core.errors import ClinSynthError
from apps.base.templatetags.figures import counted
from apps.corpora.access import is_blind, layers_for
from apps.corpora.consent import willing, withheld
from apps.corpora.core.notes import SYNTHETIC, Note
from apps.corpora.lineage import source_of
from apps.corpora.models import Corpus, Layer
from apps.corpora.reading import read_corpus
from apps.exports.services import REFUSED, SEALED, Content, Export, ExportRefused, content_of, send
from apps.formats.core.writing import WRITERS, WriteOptions, write_notes
from apps.formats.models import Shape
from apps.projects.access import Access

TABLES = ("csv", "tsv", "xlsx", "parquet")
META = "meta."

_TRIAL_NOTES = 500
_WITHOUT: dict[str, dict[str, Any]] = {
    "patients": {"patient": None},
    "metadata": {"meta": {}},
    "spans": {"spans": None},
}


@dataclass(frozen=True, slots=True)
class Column:
    field: str  # "id", "patient", "text", or "meta.NAME".
    name: str  # Its header in a table.


@dataclass(frozen=True, slots=True)
class Plan:
    corpus: Corpus
    to: str
    layer: Layer | None
    columns: Sequence[Column]
    delimiter: str | None
    without_opted_out: bool = False

    @property
    def fields(self) -> dict[str, str]:
        return {column.field: column.name for column in self.columns}


def opted_out_notes(corpus: Corpus) -> int:
    """How many an export can leave out. A release is signed as a whole, so it gets a new version instead."""
    return withheld(corpus.notes.all()).count() if corpus.origin == Corpus.Origin.IMPORTED else 0


def mark_of(corpus: Corpus) -> Column | None:
    """The column that says that notes are synthetic. It cannot be left out or renamed."""
    return Column(META + SYNTHETIC, SYNTHETIC) if corpus.is_synthetic else None


def shape_of(corpus: Corpus) -> Shape | None:
    """A release has the shape of the corpus that its notes were made from."""
    return Shape.objects.filter(
        pk__in=source_of(corpus) if corpus.origin == Corpus.Origin.RELEASED else [corpus.id]
    ).first()


def exportable_layers(access: Access, corpus: Corpus) -> QuerySet[Layer]:
    layers = layers_for(access).filter(corpus=corpus)
    return layers.none() if why_no_spans(access, corpus) else layers


def why_no_spans(access: Access, corpus: Corpus) -> str | None:
    if corpus.origin == Corpus.Origin.RELEASED:
        return "A release leaves with no spans: they would tell surrogates from leaks."
    if is_blind(access, corpus.notes.all()):
        return "You have yet to annotate some of these notes, so you cannot export their spans."
    return None


def as_it_came(access: Access, corpus: Corpus) -> Plan:
    """The source's format if that can be written, with its headers in their order, and with the imported spans."""
    shape = shape_of(corpus) or Shape()
    meta = [Column(META + name, name) for name in corpus.meta_fields]
    roles = ["id", "text"] if not corpus.notes.exclude(patient_ref=None).exists() else ["id", "patient", "text"]
    taken = {*corpus.meta_fields, *shape.roles.values()}
    own = [Column(role, shape.roles.get(role) or _unused(role, taken)) for role in roles]
    reserved = {"spans", *(column.name for column in own)}
    meta = [replace(column, name=column.field) if column.name in reserved else column for column in meta]
    rank = {header: index for index, header in enumerate(shape.headers)}
    columns = sorted(own + meta, key=lambda column: rank.get(column.name, -1 if column in own else len(rank)))
    return Plan(
        corpus,
        to=shape.format if shape.format in WRITERS else "jsonl",
        layer=exportable_layers(access, corpus).filter(origin=Layer.Origin.IMPORTED).first(),
        columns=columns,
        delimiter=shape.delimiter if shape.format == "csv" and shape.delimiter else None,
    )


def losses(access: Access, plan: Plan) -> list[str]:
    """What the file would lack, found before it is made: from the format's limits, and by trying the first notes."""
    plan = _checked(access, plan)
    writer, corpus = WRITERS[plan.to], plan.corpus
    if corpus.sealed:
        raise ExportRefused(SEALED)
    meta = [field.removeprefix(META) for field in plan.fields if field.startswith(META)]
    held = {
        "patients": "the notes' patient ids" if "patient" in plan.fields else None,
        "metadata": ", ".join(meta),
        "spans": f"the layer's {counted(plan.layer.span_count, 'span')}" if plan.layer else None,
    }
    found = [
        f"{writer.title} holds no {what}, so it drops {held[what]}." for what in writer.cannot_hold if held.get(what)
    ]
    if plan.without_opted_out and (count := opted_out_notes(corpus)):
        found.append(f"It leaves out {counted(count, 'note')} of patients who have opted out.")
    stripped = {name: value for what in writer.cannot_hold for name, value in _WITHOUT.get(what, {}).items()}
    trial = (replace(note, **stripped) for note in islice(_notes(plan), _TRIAL_NOTES))
    with tempfile.TemporaryDirectory(dir=Path(settings.HOME) / "tmp") as folder:
        tried = write_notes(trial, plan.to, Path(folder, f"trial{writer.suffix}"), _options(plan))
    prefix = f"In the first {_TRIAL_NOTES} notes: " if corpus.note_count > _TRIAL_NOTES else ""
    return [*found, *(prefix + sentence for sentence in tried)]


def send_corpus(access: Access, plan: Plan) -> FileResponse:
    plan = _checked(access, plan)
    return send(
        Export(access, content_of(plan.corpus), plan.corpus, layer=plan.layer, without_withheld=plan.without_opted_out),
        name=_file_name(plan.corpus),
        suffix=WRITERS[plan.to].suffix,
        write=lambda path: write_notes(_notes(plan), plan.to, path, _options(plan)),
    )


def _file_name(corpus: Corpus) -> str:
    if not corpus.is_synthetic:
        return corpus.name
    name = corpus.name if corpus.name.casefold().startswith(SYNTHETIC) else f"{SYNTHETIC} {corpus.name}"
    return name if content_of(corpus) == Content.SYNTHETIC else f"confidential {name}"


def _checked(access: Access, plan: Plan) -> Plan:
    corpus = plan.corpus
    if (mark := mark_of(corpus)) and mark not in plan.columns:
        plan = replace(plan, columns=[*(one for one in plan.columns if one.field != mark.field), mark])
    if plan.layer and plan.layer.corpus_id != corpus.id:
        raise ClinSynthError("That layer belongs to another corpus.")
    if plan.layer and (reason := why_no_spans(access, corpus)):
        REFUSED.record(actor=access.user, project=access.project, target=corpus, content=content_of(corpus))
        raise ExportRefused(reason)
    known = ["id", "patient", "text", *(META + name for name in corpus.meta_fields)]
    if unknown := [field for field in plan.fields if field not in known]:
        raise ClinSynthError(f"The corpus has no field {unknown[0]}. It has: {', '.join(known)}.")
    if len(plan.fields) < len(plan.columns):
        raise ClinSynthError("A field can be asked for only once.")
    if "text" not in plan.fields or ("id" not in plan.fields and plan.to not in TABLES):
        raise ClinSynthError("The text cannot be left out, and only a table can leave out the note's id.")
    names = [*plan.fields.values(), *(["spans"] if plan.layer else [])]
    if plan.to in TABLES and (twice := [name for name in names if names.count(name) > 1]):
        raise ClinSynthError(f"Two columns are named {twice[0]}.")
    return plan


def _notes(plan: Plan) -> Iterator[Note]:
    fields, is_table = plan.fields, plan.to in TABLES
    names = {field.removeprefix(META): name for field, name in fields.items() if field.startswith(META)}
    # A corpus lists only so many of its fields. With none left out, those beyond the list go too.
    keeps_all = names.keys() >= plan.corpus.meta_fields.keys()
    notes = willing(plan.corpus.notes.all()) if plan.without_opted_out else None
    for note in read_corpus(plan.corpus, plan.layer, notes):
        meta = {
            names.get(key, key) if is_table else key: value
            for key, value in note.meta.items()
            if keeps_all or key in names
        }
        yield replace(note, meta=meta, patient=note.patient if "patient" in fields else None)


def _options(plan: Plan) -> WriteOptions:
    if plan.to not in TABLES:
        return WriteOptions()
    fields = plan.fields
    return WriteOptions(
        text_column=fields["text"],
        id_column=fields.get("id", ""),
        patient_column=fields.get("patient", ""),
        order=tuple(fields.values()),
        delimiter=plan.delimiter if plan.to == "csv" else None,
    )


def _unused(name: str, taken: Iterable[str]) -> str:
    folded = {each.casefold() for each in taken}
    while name in folded:
        name = f"note_{name}"
    return name
