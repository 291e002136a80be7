import hashlib
import hmac
import json
from datetime import UTC

from django.conf import settings
from django.db import models

from apps.base.core.site_keys import site_key

FORMAT_VERSION = 1


class Entry(models.Model):
    """One event. It holds opaque ids and no foreign keys, so it outlives what it names. Triggers refuse any change."""

    number = models.PositiveBigIntegerField(primary_key=True)
    version = models.PositiveSmallIntegerField(default=FORMAT_VERSION)
    at = models.DateTimeField()
    action = models.CharField(max_length=64)
    actor = models.UUIDField(null=True, db_index=True)
    project = models.UUIDField(null=True, db_index=True)
    target = models.UUIDField(null=True)
    details = models.JSONField(default=dict)
    mac = models.CharField(max_length=64)

    class Meta:
        ordering = ["-number"]
        indexes = [
            models.Index(fields=["project", "number"], name="trail_in_order"),
            models.Index(fields=["project", "action", "number"], name="trail_by_action"),
            models.Index(fields=["project", "actor", "number"], name="trail_by_actor"),
        ]

    def __str__(self) -> str:
        return f"{self.number} {self.action}"

    def expected_mac(self, previous_mac: str) -> str:
        """The HMAC over every field and the entry before, which chains the two."""
        at = self.at.astimezone(UTC).isoformat(timespec="microseconds")
        fields = [self.version, self.number, at, self.action, self.actor, self.project, self.target, self.details]
        message = json.dumps([*fields, previous_mac], sort_keys=True, separators=(",", ":"), default=str)
        return hmac.new(site_key(settings.HOME, "audit"), message.encode(), hashlib.sha256).hexdigest()
