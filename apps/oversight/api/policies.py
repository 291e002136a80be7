"""The policy for each tier of recipient, and its history."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.oversight.approvals import policies
from apps.oversight.approvals.access import OFFICERS
from apps.oversight.approvals.asking import LONGEST_TEXT
from apps.oversight.core.dossier import MEASURES
from apps.oversight.core.policy import CONTENTS, LONGEST_TERM, STARTING_POINTS, TIERS, Tier
from apps.oversight.models.policies import PolicyChange
from apps.projects.api_base import ProjectAPIView


class TierRuleSerializer(serializers.Serializer[Any]):
    required = serializers.BooleanField(help_text="If not, it is weighed when it is known.")  # type: ignore[assignment]
    limit = serializers.FloatField(allow_null=True, default=None, help_text="A share is from 0 to 1.")


class TierTermsSerializer(serializers.Serializer[Any]):
    term_days = serializers.IntegerField(min_value=1, max_value=LONGEST_TERM)
    contents = serializers.ListField(child=serializers.ChoiceField(list(CONTENTS)), help_text="What may go to it.")
    rules = serializers.DictField(child=TierRuleSerializer(), help_text=f"For any of: {', '.join(MEASURES)}.")


class TierSerializer(TierTermsSerializer):
    key = serializers.ChoiceField(list(TIERS))
    number = serializers.IntegerField(help_text="Of its newest edit, or 0 for the default.")
    caution = serializers.CharField(help_text="Empty once an officer has set it.")


class TierChangeSerializer(TierTermsSerializer):
    reason = serializers.CharField(max_length=LONGEST_TEXT)
    number = serializers.IntegerField(
        allow_null=True, default=None, help_text="Send it back, and the change is refused if another has come since."
    )


class PolicyChangeSerializer(serializers.ModelSerializer[PolicyChange]):
    changes = serializers.ListField(child=serializers.CharField())
    terms = TierTermsSerializer(source="data")

    class Meta:
        model = PolicyChange
        fields = ["number", "key", "terms", "changes", "reason", "created_by", "created_at"]


class TierView(ProjectAPIView[PolicyChange]):
    write_roles = OFFICERS
    serializer_class = TierSerializer
    pagination_class = None

    def described(self, key: str) -> Any:
        if key not in TIERS:
            raise Http404
        newest = policies.newest_change(self.access.project, key)
        state = {"number": newest.number if newest else 0, "caution": "" if newest else STARTING_POINTS}
        return TierSerializer(policies.tier_of(self.access.project, key).as_dict() | state).data


class Tiers(TierView):
    @extend_schema(operation_id="tiers_list", responses=TierSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """What each tier of recipient may get, on what evidence, and for how long."""
        return Response([self.described(key) for key in TIERS])


class TierDetail(TierView):
    @extend_schema(request=TierChangeSerializer)
    def put(self, request: Request, key: str, **_: Any) -> Response:
        """Replace the terms of `internal`, `partner` or `public`. For privacy officers."""
        self.described(key)
        given, access = self.given(TierChangeSerializer), self.access
        tier = Tier.from_dict({**given, "key": key})
        policies.change_tier(
            actor=access.user, project=access.project, tier=tier, reason=given["reason"], after=given["number"]
        )
        return Response(self.described(key))


class PolicyChanges(ProjectAPIView[PolicyChange], generics.ListAPIView[PolicyChange]):
    """Every edit of a tier, newest first."""

    serializer_class = PolicyChangeSerializer

    def rows(self) -> QuerySet[PolicyChange]:
        return self.access.project.policy_changes.all()


routes = [
    path("tiers/", Tiers.as_view(), name="tiers"),
    path("tiers/<slug:key>/", TierDetail.as_view(), name="tier"),
    path("tier-changes/", PolicyChanges.as_view(), name="tier-changes"),
]
