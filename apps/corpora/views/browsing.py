"""Reading notes. A search is often for a name, so it lives in the session and its URL holds only a token."""

import secrets
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.base.forms import posted
from apps.base.paging import capped_page
from apps.corpora.access import corpora_for, entries_for, is_blind, notes_for, record_listing, record_reading
from apps.corpora.forms import FilterForm
from apps.corpora.models import Corpus, Layer, Note
from apps.corpora.schemes import labels_of
from apps.corpora.search import Filter, Found
from apps.projects.access import OVERSEERS, Access, project_view

NOTES_A_PAGE = 25
MATCHES_COUNTED = 500
SEARCHES_KEPT = 20


@dataclass(frozen=True, slots=True)
class Search:
    layers: QuerySet[Layer]
    layer: Layer | None
    filter: Filter
    fields: dict[str, Any]
    notes: Found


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
    return Search(layers, layer, wanted, shown, Found(access, corpus, layer, wanted))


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
    page = capped_page(search.notes, NOTES_A_PAGE, request.GET.get("page"), search.notes.count_to, MATCHES_COUNTED)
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
    if Note.with_drafts.filter(corpus=corpus, uid=note_id, erased_at__isnull=False).exists():
        return render(request, "corpora/erased_note.html", {"corpus": corpus}, status=410)
    note = get_object_or_404(notes_for(access, corpus), uid=note_id)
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
        **search.notes.neighbours(note),
    }
    return render(request, "corpora/note.html", context)
