from typing import Any

from django.http import FileResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.corpora.serializers import SpanSerializer
from apps.exports.api import A_FILE, DownloadView
from apps.exports.services import Content, Export, fetch_if_governed
from apps.projects.access import OVERSEERS
from apps.projects.api_base import ProjectAPIView
from apps.taggers import rule_sets
from apps.taggers.core.site_rules import FORMAT_VERSION, SiteRules
from apps.taggers.downloads import send_site_rules
from apps.taggers.models import RuleSet


def _texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.RegexField(r"\A[^\r\n]*\Z"), **options)


class SiteRulesSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(default=FORMAT_VERSION)
    terms = serializers.DictField(child=_texts(), help_text="For each label, words and phrases.")
    patterns = serializers.DictField(child=_texts(), help_text="For each label, patterns in RE2's syntax.")
    allowed = _texts(help_text="Words and phrases that the built-in rules should leave alone.")


class RuleSetSerializer(SiteRulesSerializer):
    fingerprint = serializers.CharField(
        required=False,
        help_text="Results list it among their inputs. Send it back, and the change is refused if somebody has made "
        "another since.",
    )


class SampleSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=rule_sets.LONGEST_SAMPLE, trim_whitespace=False)
    rules = SiteRulesSerializer(required=False, help_text="By default, the saved ones.")


class TrialSerializer(serializers.Serializer[Any]):
    spans = SpanSerializer(many=True, help_text="What the built-in rules and the site's find together.")
    added = SpanSerializer(many=True, help_text="Those that the site's rules found.")
    spared = SpanSerializer(many=True, help_text="What the allow-list took from the built-in rules' finds.")


def _described(row: RuleSet) -> Response:
    return Response(row.rules.as_dict() | {"fingerprint": row.fingerprint})


class SiteRulesView(ProjectAPIView[RuleSet]):
    serializer_class = RuleSetSerializer

    def get(self, request: Request, **_: Any) -> Response:
        """The project's own terms, patterns and allow-list."""
        if (rule_set := rule_sets.rule_set_of(self.access.project)).changed_at:
            fetch_if_governed(Export(self.access, Content.MODEL, rule_set))
        return _described(rule_sets.read_rule_set(self.access))

    def put(self, request: Request, **_: Any) -> Response:
        """Replace them all."""
        given = self.given(RuleSetSerializer)
        replaces = given.pop("fingerprint", "")
        rules, access = SiteRules.from_dict(given), self.access
        return _described(
            rule_sets.save_site_rules(actor=access.user, project=access.project, rules=rules, replaces=replaces)
        )


class TrySiteRules(ProjectAPIView[RuleSet]):
    write_roles = OVERSEERS

    @extend_schema(request=SampleSerializer, responses=TrialSerializer)
    def post(self, request: Request, **_: Any) -> Response:
        """Try rules on a text. Nothing is stored."""
        given, project = self.given(SampleSerializer), self.access.project
        rules = SiteRules.from_dict(given["rules"]) if "rules" in given else rule_sets.rule_set_of(project).rules
        return Response(TrialSerializer(rule_sets.try_rules(project, rules, given["text"])).data)


class DownloadSiteRules(DownloadView, ProjectAPIView[RuleSet]):
    @extend_schema(responses=A_FILE)
    def get(self, request: Request, **_: Any) -> FileResponse:
        """The site rules as a file for the command line."""
        return send_site_rules(self.access, rule_sets.rule_set_of(self.access.project))


in_project = [
    path("site-rules/", SiteRulesView.as_view(), name="site-rules"),
    path("site-rules/try/", TrySiteRules.as_view(), name="try-site-rules"),
    path("site-rules/download/", DownloadSiteRules.as_view(), name="download-site-rules"),
]
