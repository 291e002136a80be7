"""What a project keeps for all of its releases: policies, the opt-out list and the key."""

from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.confirming import confirm_password
from apps.corpora.core.kinds import Kind
from apps.exports.api import A_FILE, DownloadView
from apps.projects.access import OVERSEERS
from apps.projects.api_base import ProjectAPIView
from apps.releases import downloads
from apps.releases.api.making import StrictSerializer
from apps.releases.core.patient_lists import LONGEST_ID
from apps.releases.models import OptOut, OwnPolicy
from apps.releases.services import keys, opt_outs, policies
from apps.surrogates.core.policies import DATE_ORDERS, MOST_AGE_JITTER, PRESETS, REPEATS, Action, Policy


class ReplacementPolicySerializer(StrictSerializer):
    name = serializers.CharField(
        read_only=True, help_text="What a release's `policy` takes: a preset's name, or an id."
    )
    version = serializers.IntegerField(read_only=True)
    title = serializers.CharField(max_length=100)
    description = serializers.CharField(max_length=300, required=False, allow_blank=True)
    base = serializers.ChoiceField(
        list(PRESETS), required=False, write_only=True, help_text="What is left out comes from this, or from hips."
    )
    actions = serializers.DictField(
        child=serializers.ChoiceField(list(map(str, Action))), required=False, help_text=f"By kind: {', '.join(Kind)}."
    )
    repeats = serializers.ChoiceField(
        list(REPEATS), required=False, help_text=" ".join(f"`{name}`: {mode.cost}" for name, mode in REPEATS.items())
    )
    age_jitter = serializers.IntegerField(min_value=0, max_value=MOST_AGE_JITTER, required=False, help_text="Years.")
    fold_ages = serializers.BooleanField(required=False)
    date_order = serializers.ChoiceField(DATE_ORDERS, required=False)
    random_ids = serializers.BooleanField(required=False)


class OptOutSerializer(serializers.ModelSerializer[OptOut]):
    class Meta:
        model = OptOut
        fields = ["id", "patient", "created_by", "created_at"]


class NewOptOutsSerializer(serializers.Serializer[Any]):
    patients = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_ID), allow_empty=False, help_text="Ids or record numbers."
    )


class AddedOptOutsSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField()
    unknown = serializers.ListField(child=serializers.CharField(), help_text="Listed, but with no notes here yet.")


class ReleaseKeySerializer(serializers.Serializer[Any]):
    fingerprint = serializers.CharField()
    scheme = serializers.IntegerField(help_text="The version of the surrogate scheme.")
    lists = serializers.CharField(help_text="The hash of the lists that surrogates are drawn from.")


class OwnPasswordSerializer(serializers.Serializer[Any]):
    password = serializers.CharField(trim_whitespace=False, help_text="Your own, asked for again.")


class KeyFileSerializer(OwnPasswordSerializer):
    file = serializers.FileField()


class PolicyView(ProjectAPIView[OwnPolicy]):
    lookup_url_kwarg = "policy_id"
    pagination_class = None

    def rows(self) -> QuerySet[OwnPolicy]:
        return self.access.project.policies.all()

    def saved(self, own: OwnPolicy | None) -> dict[str, Any]:
        policy = Policy.from_dict(self.given(ReplacementPolicySerializer))
        own = policies.save_policy(actor=self.access.user, project=self.access.project, policy=policy, own=own)
        return own.rules.as_dict()


class Policies(PolicyView):
    @extend_schema(operation_id="policies_list", responses=ReplacementPolicySerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The presets, and the project's own policies."""
        return Response([policy.as_dict() for policy in policies.policies_of(self.access.project).values()])

    @extend_schema(request=ReplacementPolicySerializer, responses={201: ReplacementPolicySerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Add a policy."""
        return Response(self.saved(None), status=201)


class PolicyDetail(PolicyView):
    @extend_schema(responses=ReplacementPolicySerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """One of the project's own policies, as `deidentify --policy` reads it."""
        return Response(self.get_object().rules.as_dict())

    @extend_schema(request=ReplacementPolicySerializer, responses=ReplacementPolicySerializer)
    def put(self, request: Request, **_: Any) -> Response:
        """Change it. Releases keep the policy as it was."""
        return Response(self.saved(self.get_object()))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        """Delete it. Releases keep their copies."""
        policies.delete_policy(actor=self.access.user, own=self.get_object())
        return Response(status=204)


class OptOutView(ProjectAPIView[OptOut]):
    serializer_class = OptOutSerializer
    lookup_url_kwarg = "opt_out_id"
    write_roles = OVERSEERS

    def rows(self) -> QuerySet[OptOut]:
        return self.access.project.opt_outs.all()


class OptOuts(OptOutView, generics.ListAPIView[OptOut]):
    """The patients who are left out of every later release, version and delivery."""

    @extend_schema(request=NewOptOutsSerializer, responses={201: AddedOptOutsSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        """Add patients to the list."""
        given = self.given(NewOptOutsSerializer)
        added = opt_outs.add_opt_outs(actor=self.access.user, project=self.access.project, **given)
        return Response(asdict(added), status=201)


class OptOutDetail(OptOutView, generics.DestroyAPIView[OptOut]):
    """Take a patient off the list. Notes that imports skipped meanwhile have to be imported again."""

    def perform_destroy(self, instance: OptOut) -> None:
        opt_outs.remove_opt_out(actor=self.access.user, opt_out=instance)


class KeyView(ProjectAPIView[Any]):
    def confirmed(self, serializer: type[OwnPasswordSerializer]) -> dict[str, Any]:
        given = self.given(serializer)
        confirm_password(self.request._request, self.access.user, given["password"])
        return given


class KeyDetail(KeyView):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=ReleaseKeySerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """What is safe to show of the project's key. 404 until it has one."""
        if (facts := keys.facts_of(self.access.project)) is None:
            raise Http404
        return Response(asdict(facts))

    @extend_schema(request=KeyFileSerializer, responses=ReleaseKeySerializer)
    def put(self, request: Request, **_: Any) -> Response:
        """Supply a key file of `deidentify`'s: before the first release, or to restore the key that made it."""
        content = self.confirmed(KeyFileSerializer)["file"].read(keys.LARGEST_UPLOAD)
        return Response(asdict(keys.supply_key(actor=self.access.user, project=self.access.project, content=content)))


class KeyExport(DownloadView, KeyView):
    @extend_schema(request=OwnPasswordSerializer, responses=A_FILE)
    def post(self, request: Request, **_: Any) -> FileResponse:
        """The confidential key file, for `deidentify --key-file` or a backup."""
        self.confirmed(OwnPasswordSerializer)
        return downloads.send_key(self.access)
