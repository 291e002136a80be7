"""Prometheus metrics. Every label is a name from the code, so none can hold anything that a person typed."""

import hmac
import logging
import os
import time
from collections.abc import Callable, Iterator

from django.conf import settings
from django.db.models import Count, Min
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from apps.jobs.models import Job, State

logger = logging.getLogger("clinsynth.requests")

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_REQUESTS = Histogram(
    "clinsynth_request_seconds",
    "The time to answer a request.",
    ["route", "method", "status"],
    buckets=(0.025, 0.1, 0.3, 1, 3, 10),
    registry=None,
)


def observed(get_response: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """Time and log each request by its route's name. Its URL may hold a one-time link."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = get_response(request)
        seconds = time.perf_counter() - started
        route = request.resolver_match.view_name if request.resolver_match else "none"
        method = request.method if request.method in _METHODS else "other"
        _REQUESTS.labels(route, method, f"{response.status_code // 100}xx").observe(seconds)
        facts = {"route": route, "method": method, "status": response.status_code, "ms": round(seconds * 1000)}
        logger.info("%(method)s %(route)s %(status)d in %(ms)d ms", facts, extra={"facts": facts})
        return response

    return middleware


class _Jobs(Collector):
    """Read from the database, which is the truth about jobs wherever they run."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("clinsynth_jobs", "Jobs by kind and state.", labels=["kind", "state"])
        for kind, state, count in Job.objects.order_by().values_list("kind", "state").annotate(Count("id")):
            jobs.add_metric([kind, state], count)
        yield jobs
        now = timezone.now()
        oldest = Job.objects.filter(state=State.QUEUED).aggregate(at=Min("created_at"))["at"] or now
        yield GaugeMetricFamily(
            "clinsynth_oldest_waiting_job_seconds", "The age of the oldest waiting job.", (now - oldest).total_seconds()
        )
        silent = Job.objects.filter(state=State.RUNNING, lease_until__lt=now).count()
        yield GaugeMetricFamily("clinsynth_silent_jobs", "Running jobs whose worker has stopped answering.", silent)
        disk = os.statvfs(settings.HOME)
        yield GaugeMetricFamily("clinsynth_free_bytes", "Room in the home folder.", disk.f_bavail * disk.f_frsize)


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    given, wanted = request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    if not settings.METRICS_TOKEN or not hmac.compare_digest(given.encode(errors="replace"), wanted.encode()):
        raise Http404
    registry = CollectorRegistry()
    registry.register(_Jobs())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # Then it holds the counts of all of the server's processes.
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_REQUESTS)
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
