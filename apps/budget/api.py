from typing import Any

from django.db.models import QuerySet
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.budget import services
from apps.budget.access import OFFICERS, charges_for, limits_for
from apps.budget.balances import balance_of, patients_by_cost
from apps.budget.core.costs import DEFAULT_DELTA
from apps.budget.models import Charge, Limit
from apps.projects.api_base import ProjectAPIView


class CostSerializer(serializers.Serializer[Any]):
    epsilon = serializers.FloatField()
    delta = serializers.FloatField()


class LimitSerializer(serializers.ModelSerializer[Limit]):
    delta = serializers.FloatField(default=DEFAULT_DELTA)

    class Meta:
        model = Limit
        fields = ["id", "epsilon", "delta", "by_patient", "reason", "set_by", "created_at"]
        read_only_fields = ["set_by"]


class BalanceSerializer(serializers.Serializer[Any]):
    limit = LimitSerializer(allow_null=True, help_text="Null until an officer sets one. Runs are then not limited.")
    used = CostSerializer(help_text="Spent, or held by runs that have not ended. By patient, the worst case.")
    left = CostSerializer(allow_null=True)


class PatientsAtCostSerializer(CostSerializer):
    patients = serializers.IntegerField()


class LedgerSerializer(BalanceSerializer):
    patients = PatientsAtCostSerializer(many=True, help_text="How many patients with an id have reached each sum.")


class ChargeSerializer(serializers.ModelSerializer[Charge]):
    reserved = CostSerializer(allow_null=True, help_text="Null for a run with no guarantee for patients.")
    spent = CostSerializer()
    counted = CostSerializer(help_text="What it takes from the budget now.")

    class Meta:
        model = Charge
        fields = [
            *("id", "name", "source_name", "job", "protection", "reserved", "spent", "counted", "settled_at"),
            *("patient_count", "unidentified", "created_by", "created_at"),
        ]


class Ledger(ProjectAPIView[Limit]):
    serializer_class = LedgerSerializer

    def get(self, request: Request, **_: Any) -> Response:
        """The project's privacy budget: its total, what is used, and what is left."""
        balance = balance_of(self.access.project)
        patients = [
            {"epsilon": cost.epsilon, "delta": cost.delta, "patients": count}
            for cost, count in patients_by_cost(self.access.project)
        ]
        ledger = {"limit": balance.limit, "used": balance.used, "left": balance.left, "patients": patients}
        return Response(LedgerSerializer(ledger).data)


class Limits(ProjectAPIView[Limit], generics.ListAPIView[Limit]):
    """Each total that was set, newest first. The first holds."""

    write_roles = OFFICERS
    serializer_class = LimitSerializer

    def rows(self) -> QuerySet[Limit]:
        return limits_for(self.access)

    @extend_schema(responses={201: LimitSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Set the total. Only a privacy officer may."""
        limit = services.set_limit(actor=self.access.user, project=self.access.project, **self.given(LimitSerializer))
        return Response(LimitSerializer(limit).data, status=201)


class Charges(ProjectAPIView[Charge], generics.ListAPIView[Charge]):
    """Every run, newest first: those that failed, and those whose generator was deleted, too."""

    serializer_class = ChargeSerializer

    def rows(self) -> QuerySet[Charge]:
        return charges_for(self.access)


budget = [
    path("", Ledger.as_view(), name="privacy-budget"),
    path("limits/", Limits.as_view(), name="budget-limits"),
    path("charges/", Charges.as_view(), name="budget-charges"),
]

urlpatterns = [path("projects/<uuid:project_id>/budget/", include(budget))]
