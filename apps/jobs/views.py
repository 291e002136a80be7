from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.middleware import polled
from apps.jobs import services
from apps.jobs.kinds import KINDS
from apps.jobs.models import UNFINISHED
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view


@project_view(get=OVERSEERS)
def job_list(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(access.project.jobs.select_related("created_by"), 30).get_page(request.GET.get("page"))
    return render(request, "jobs/list.html", {"page": page})


@project_view(get=OVERSEERS)
def job_page(request: HttpRequest, access: Access, job_id: UUID) -> HttpResponse:
    job = get_object_or_404(access.project.jobs, id=job_id)
    return render(request, "jobs/job.html", {"job": job, "cancellable": KINDS[job.kind].cancellable})


@polled
@project_view(get=OVERSEERS)
def job_progress(request: HttpRequest, access: Access, job_id: UUID) -> HttpResponse:
    job = get_object_or_404(access.project.jobs, id=job_id)
    return HttpResponseClientRefresh() if job.is_finished else render(request, "jobs/progress.html", {"job": job})


@polled
@project_view(get=OVERSEERS)
def running(request: HttpRequest, access: Access) -> HttpResponse:
    """The unfinished jobs, for pages that list results. When one that it showed has ended, the page reloads."""
    jobs = list(access.project.jobs.filter(state__in=UNFINISHED).order_by("created_at"))
    if not set(request.GET.getlist("shown")) <= {str(job.id) for job in jobs}:
        return HttpResponseClientRefresh()
    return render(request, "jobs/running.html", {"jobs": jobs})


@project_view(post=MANAGERS)
def cancel(request: HttpRequest, access: Access, job_id: UUID) -> HttpResponse:
    job = get_object_or_404(access.project.jobs, id=job_id)
    if not job.is_finished:
        services.cancel_job(actor=access.user, job=job)
    return redirect(job)
