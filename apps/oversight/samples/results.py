"""A release's bounds, worked out again whenever a sample or the release has changed."""

import hashlib
from collections.abc import Iterable
from uuid import UUID

from apps.oversight.core.audit_standing import Bounds
from apps.oversight.models import AuditResult, AuditSample
from apps.oversight.samples.bearing import bearing_on
from apps.oversight.samples.pooling import pool
from apps.oversight.samples.scoring import close_if_done, samples_of
from apps.projects.models import Project
from apps.releases.core.gold import COUNT_VERSION
from apps.releases.models import Release

RESULT_VERSION = 2


def current_samples(project: Project) -> list[AuditSample]:
    samples = list(samples_of(project))
    for sample in samples:
        close_if_done(sample)
    return samples


def bounds_of(release: Release) -> Bounds | None:
    return bounds_by_release(release.project, [release]).get(release.id)


def bounds_by_release(project: Project, releases: Iterable[Release]) -> dict[UUID, Bounds]:
    """For those on which a sample bears. Give releases with their `corpus`, and the queries do not grow with them."""
    samples, releases = current_samples(project), list(releases)
    if not samples:
        return {}
    facts = [(one.id, one.finished_at is None, one.why_spent) for one in samples]
    stored = AuditResult.objects.in_bulk([release.id for release in releases])
    found = {}
    for release in releases:
        basis = hashlib.sha256(
            repr((RESULT_VERSION, COUNT_VERSION, release.corpus.fingerprint, release.corpus.note_count, facts)).encode()
        )
        result = stored.get(release.id)
        if result is None or result.basis != basis.hexdigest():
            bounds = pool(release, bearing_on(release, samples))
            now = {"basis": basis.hexdigest(), "data": bounds.as_dict() if bounds else None}
            result, _ = AuditResult.objects.update_or_create(release=release, defaults=now)
        if result.data:
            found[release.id] = Bounds.from_dict(result.data)
    return found
