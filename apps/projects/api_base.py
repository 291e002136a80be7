"""The base of every API view inside a project."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from rest_framework import generics, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.authentication import signed_in
from apps.projects.access import MANAGERS, OVERSEERS, Access, Channel, Roles, access_to

Row = TypeVar("Row", bound=Model)


class ProjectAPIView(generics.GenericAPIView[Row]):
    """Checks the caller's role before anything else. Subclasses say which rows the caller may reach in `rows`."""

    read_roles: Roles = OVERSEERS
    write_roles: Roles = MANAGERS
    access: Access

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        roles = self.read_roles if request.method in SAFE_METHODS else self.write_roles
        channel = Channel.TOKEN if request.auth else Channel.API
        self.access = access_to(signed_in(request), kwargs["project_id"], roles).through(request._request, channel)

    def rows(self) -> QuerySet[Row]:
        raise NotImplementedError

    def get_queryset(self) -> Any:
        if getattr(self, "swagger_fake_view", False):  # The schema is built without a project.
            return []
        return self.rows()

    def given(self, serializer: type[serializers.Serializer[Any]], data: Any = None) -> dict[str, Any]:
        """The request's body (or `data`), checked."""
        form = serializer(data=self.request.data if data is None else data, context={"access": self.access})
        form.is_valid(raise_exception=True)
        return dict(form.validated_data)

    def listed(self, rows: Any, serializer: type[serializers.BaseSerializer[Any]]) -> Response:
        return self.get_paginated_response(serializer(self.paginate_queryset(rows), many=True).data)


class ProjectRow(serializers.PrimaryKeyRelatedField[Any]):
    """The id of one of the rows that the caller may reach."""

    def __init__(self, rows: Callable[[Access], QuerySet[Any]], **kwargs: Any) -> None:
        self.rows = rows
        super().__init__(pk_field=serializers.UUIDField(), **kwargs)

    def get_queryset(self) -> QuerySet[Any] | None:
        return self.rows(self.context["access"]) if "access" in self.context else None
