from typing import Any

from django.db.models import QuerySet
from django.urls import include, path, reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.jobs import services
from apps.jobs.models import Job
from apps.projects.api_base import ProjectAPIView


class JobSerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = [
            *("id", "kind", "title", "state", "step", "done", "total", "error", "summary", "notices", "result"),
            *("created_by", "created_at", "started_at", "finished_at"),
        ]


def accepted(job: Job) -> Response:
    """The answer to a request that starts a job."""
    job.refresh_from_db()
    location = reverse("api:job", args=[job.project_id, job.id])
    return Response(JobSerializer(job).data, status=202, headers={"Location": location})


class JobView(ProjectAPIView[Job]):
    serializer_class = JobSerializer
    lookup_url_kwarg = "job_id"

    def rows(self) -> QuerySet[Job]:
        return self.access.project.jobs.all()


class Jobs(JobView, generics.ListAPIView[Job]):
    """The project's jobs, newest first."""


class JobDetail(JobView, generics.RetrieveAPIView[Job]):
    """A job's progress and, once it has ended, its `result` or its `error`."""


class Cancel(JobView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Cancel a job. Nothing that it wrote is kept."""
        job = self.get_object()
        services.cancel_job(actor=self.access.user, job=job)
        return accepted(job)


jobs = [
    path("", Jobs.as_view(), name="jobs"),
    path("<uuid:job_id>/", JobDetail.as_view(), name="job"),
    path("<uuid:job_id>/cancel/", Cancel.as_view(), name="cancel-job"),
]

urlpatterns = [path("projects/<uuid:project_id>/jobs/", include(jobs))]
