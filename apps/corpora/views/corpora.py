from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from apps.accounts.authentication import signed_in
from apps.base.forms import posted
from apps.corpora import services
from apps.corpora.access import corpora_for
from apps.corpora.forms import NameForm, ProjectForm
from apps.corpora.schemes import labels_of, start_project
from apps.projects.access import MANAGERS, OVERSEERS, Access, may_create_projects, project_view


@require_http_methods(["GET", "POST"])
def new_project(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if not may_create_projects(user):
        raise PermissionDenied("Only administrators and managers create projects.")
    form = ProjectForm(posted(request))
    if form.is_valid():
        return redirect(start_project(actor=user, **form.cleaned_data))
    return render(request, "corpora/new_project.html", {"form": form})


@project_view(get=OVERSEERS)
def corpus_list(request: HttpRequest, access: Access) -> HttpResponse:
    return render(request, "corpora/list.html", {"corpora": corpora_for(access).prefetch_related("layers")})


@project_view(get=OVERSEERS, post=MANAGERS)
def about(request: HttpRequest, access: Access, corpus_id: UUID) -> HttpResponse:
    corpus = get_object_or_404(corpora_for(access), id=corpus_id)
    form = NameForm(posted(request), initial={"name": corpus.name})
    if form.is_valid():
        services.rename_corpus(actor=access.user, corpus=corpus, **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect(request.path)
    return render(request, "corpora/about.html", {"corpus": corpus, "form": form, "labels": labels_of(access.project)})


@project_view(post=MANAGERS)
def delete(request: HttpRequest, access: Access, corpus_id: UUID) -> HttpResponse:
    services.delete_corpus(actor=access.user, corpus=get_object_or_404(corpora_for(access), id=corpus_id))
    messages.success(request, "The corpus is being deleted.")
    return redirect("corpora:list", access.project.id)
