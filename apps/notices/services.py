from collections.abc import Iterable

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.notices.models import Notice
from apps.projects.models import Project


def notify(*, people: Iterable[User], project: Project, title: str, url: str, once: str = "") -> None:
    """Tell people, in the caller's transaction. The mail follows from a worker, after that has committed.

    `title` is mailed, so it holds fixed words and names: no reason, purpose or anything else that was typed. With
    `once`, nobody is told twice under that key.
    """
    now, title = timezone.now(), " ".join(title.split())[:700]
    notices = [
        Notice(
            user=user,
            project=project,
            title=title,
            url=url,
            once=once,
            mail_due=now if settings.MAIL_NOTICES and user.email else None,
        )
        for user in dict.fromkeys(people)
        if user.is_active
    ]
    Notice.objects.bulk_create(notices, ignore_conflicts=True)


def notices_of(user: User) -> QuerySet[Notice]:
    """Someone who has left a project no longer sees its notices."""
    return user.notices.filter(project__in=user.memberships.values("project"))


def mark_read(notices: QuerySet[Notice]) -> None:
    """What has been read, or no longer waits for anyone, is not mailed afterwards."""
    notices.filter(read_at=None).update(read_at=timezone.now(), mail_due=None)
