"""Reading notes. A search is often for a name, so it lives in the session and its URL holds only a token."""

import secrets
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.forms import posted
from apps.corpora.access import corpora_for, entries_for, is_blind, record_listing, record_reading
from apps.corpora.forms import FilterForm
from apps.corpora.models import Corpus, Layer, Note
from apps.corpora.schemes import labels_of
from apps.corpora.search import Filter, find_notes
from apps.projects.access import OVERSEERS, Access, project_view

NOTES_A_PAGE = 25
SEARCHES_KEPT = 20


@dataclass(frozen=True, slots=True)
class Search:
    layers: QuerySet[Layer]
    layer: Layer | None
    filter: Filter
    fields: dict[str, Any]
    notes: QuerySet[Note]


def _search(request: HttpRequest, access: Access, corpus: Corpus) -> Search:
    fields = dict(request.session.get("searches", {}).get(request.GET.get("search"), {}))
    layers = corpus.layers.all()
    chosen = fields.pop("layer", "")
    chosen = request.GET.get("layer", chosen)
    # Unless one is chosen: the newest layer that people made, or else the newest of all.
    ranked = sorted(layers, key=lambda one: (str(one.id) == chosen, one.origin != Layer.Origin.TAGGER, one.created_at))
    layer = ranked[-1] if ranked else None
    wanted = Filter(**fields)
    shown = {**fields, "layer": str(layer.id) if layer else ""}
    return Search(layers, layer, wanted, shown, find_notes(access, corpus, layer, wanted))


def _remember(request: HttpRequest, fields: dict[str, Any]) -> str:
    token = secrets.token_urlsafe(6)
    earlier = list(request.session.get("searches", {}).items())[1 - SEARCHES_KEPT :]
    request.session["searches"] = dict([*earlier, (token, fields)])
    return token


@project_view(get=OVERSEERS, post=OVERSEERS)
def browse(request: HttpRequest, access: Access, corpus_id: UUID) -> HttpResponse:
    corpus = get_object_or_404(corpora_for(access), id=corpus_id)
    labels, search = labels_of(access.project), _search(request, access, corpus)
    form = FilterForm(corpus, search.layers, labels, posted(request), initial=search.fields)
    if form.is_valid():
        return redirect(f"{request.path}?search={_remember(request, form.cleaned_data)}")
    page = Paginator(search.notes, NOTES_A_PAGE).get_page(request.GET.get("page"))
    notes = list(page)
    entries = entries_for(access, search.layer).filter(note__in=notes) if search.layer else ()
    spans = {entry.note_id: entry.spans for entry in entries}
    record_listing(access, corpus, notes, searched=search.filter != Filter())
    context = {
        "corpus": corpus,
        "form": form,
        "search": search,
        "filtered": search.filter != Filter(),
        "page": page,
        "rows": [(note, spans.get(note.id)) for note in notes],
        "labels": labels,
    }
    return render(request, "corpora/browse.html", context)


@project_view(get=OVERSEERS)
def note_page(request: HttpRequest, access: Access, corpus_id: UUID, note_id: UUID) -> HttpResponse:
    corpus = get_object_or_404(corpora_for(access), id=corpus_id)
    note = get_object_or_404(corpus.notes, uid=note_id)
    search = _search(request, access, corpus)
    entry = entries_for(access, search.layer).filter(note=note).first() if search.layer else None
    record_reading(access, note)
    context = {
        "corpus": corpus,
        "note": note,
        "search": search,
        "entry": entry,
        "metadata": note.meta.items(),
        "blind": is_blind(access, corpus.notes.filter(id=note.id)),
        "labels": labels_of(access.project),
        "siblings": corpus.notes.filter(patient=note.patient_id)
        .order_by(corpus.note_order)
        .defer("text", "folded")[:50],
        **neighbours(search.notes, note, corpus.note_order),
    }
    return render(request, "corpora/note.html", context)


def neighbours(notes: QuerySet[Note], note: Note, order: str) -> dict[str, UUID | None]:
    place, ids = getattr(note, order), notes.values_list("uid", flat=True)
    return {
        "previous": ids.filter(**{f"{order}__lt": place}).order_by(f"-{order}").first(),
        "next": ids.filter(**{f"{order}__gt": place}).order_by(order).first(),
    }
