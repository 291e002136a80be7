"""The editor's page. It holds no note: its script fetches one from the API, which records the reading."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from apps.annotation.services.guidelines import guide_of
from apps.projects.access import Access


def editor_page(request: HttpRequest, access: Access, draft: UUID, *, adjudicating: bool) -> HttpResponse:
    project, guide = access.project, guide_of(access.project)
    api, home = ("adjudications", "adjudications") if adjudicating else ("assignments", "work")
    labels = [section.label for section in guide.sections]
    setup = {
        "adjudicating": adjudicating,
        "user": access.user.id,
        "draft": draft,
        "api": reverse(f"api:{api}", args=[project.id]),
        "home": reverse(f"annotation:{home}", args=[project.id]),
        "labels": [{name: getattr(one, name) for name in ("name", "title", "colour", "key")} for one in labels],
    }
    return render(request, "annotation/editor.html", {"setup": setup, "guide": guide})
