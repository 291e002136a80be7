from typing import Any

from axes.utils import reset
from django.conf import settings
from django.contrib.auth import authenticate
from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.parsers import FormParser, JSONParser
from rest_framework.permissions import AllowAny, IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts import provider, second_factor, services, signing_in
from apps.accounts.authentication import signed_in
from apps.accounts.confirming import confirm_password
from apps.accounts.models import Token, User


class UserSerializer(serializers.ModelSerializer[User]):
    class Meta:
        model = User
        fields = ["id", "username", "name", "is_administrator"]


class OwnAccountSerializer(UserSerializer):
    class Meta:
        model = User
        fields = [*UserSerializer.Meta.fields, "email"]


class EmailSerializer(serializers.Serializer[Any]):
    email = serializers.EmailField(max_length=254, allow_blank=True, help_text="Empty for no mail.")
    password = serializers.CharField(trim_whitespace=False, help_text="Yours: a link that resets it goes there.")


class TokenSerializer(serializers.ModelSerializer[Token]):
    class Meta:
        model = Token
        fields = ["id", "name", "state", "created_at", "expires_at", "last_used_at"]


class CreatedTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="Shown this once.")

    class Meta:
        model = Token
        fields = [*TokenSerializer.Meta.fields, "token"]


class NewTokenSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(max_length=150)
    password = serializers.CharField(trim_whitespace=False)
    code = serializers.CharField(max_length=40, required=False, help_text="For an account with two-factor sign-in.")
    name = serializers.CharField(max_length=100, default="API")
    days = serializers.IntegerField(min_value=1, max_value=settings.TOKEN_MAX_DAYS, default=1)


class Me(generics.RetrieveAPIView[User]):
    """The account behind this request."""

    serializer_class = OwnAccountSerializer

    def get_object(self) -> User:
        return signed_in(self.request)

    @extend_schema(request=EmailSerializer)
    def patch(self, request: Request) -> Response:
        """Set the address that your notices are mailed to."""
        form = EmailSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        confirm_password(request._request, signed_in(request), form.validated_data["password"])
        services.set_email(user=signed_in(request), email=form.validated_data["email"])
        return self.retrieve(request)


class OwnTokens(generics.GenericAPIView[Token]):
    queryset = Token.objects.none()
    serializer_class = TokenSerializer
    lookup_url_kwarg = "token_id"

    def get_queryset(self) -> QuerySet[Token]:
        return signed_in(self.request).tokens.all()


class Tokens(OwnTokens, generics.ListAPIView[Token]):
    """Your tokens, without their secrets."""

    parser_classes = [JSONParser, FormParser]  # Strangers may post here, so no files.

    def get_permissions(self) -> list[Any]:
        return [AllowAny() if self.request.method == "POST" else IsAuthenticated()]

    @extend_schema(request=NewTokenSerializer, responses={201: CreatedTokenSerializer}, auth=[])
    def post(self, request: Request) -> Response:
        """Trade a password for a token. A token cannot make another, so a stolen one runs out."""
        form = NewTokenSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        given = form.validated_data
        user = authenticate(request._request, username=given["username"], password=given["password"])
        if not isinstance(user, User):
            raise AuthenticationFailed("Wrong user name or password.")
        _check_second_step(request, user, given.get("code"))
        reset(username=user.username)
        token, secret = services.create_token(user=user, name=given["name"], days=given["days"])
        return Response({**TokenSerializer(token).data, "token": secret}, status=201)


def _check_second_step(request: Request, user: User, code: str | None) -> None:
    if provider.is_linked(user):
        raise AuthenticationFailed(f"This account signs in through {settings.OIDC_NAME}. Make a token on its page.")
    if second_factor.must_enrol(user):
        raise AuthenticationFailed(second_factor.ENROL_FIRST)
    if second_factor.has_factor(user):
        if not code:
            raise AuthenticationFailed("This account has two-factor sign-in. Send its `code` too.")
        if not signing_in.is_right_code(request._request, user, code):
            raise AuthenticationFailed(second_factor.WRONG)


class TokenDetail(OwnTokens, generics.DestroyAPIView[Token]):
    """Revoke one of your tokens."""

    def perform_destroy(self, instance: Token) -> None:
        services.revoke_token(actor=signed_in(self.request), token=instance)


urlpatterns = [
    path("me/", Me.as_view(), name="me"),
    path("tokens/", Tokens.as_view(), name="tokens"),
    path("tokens/<uuid:token_id>/", TokenDetail.as_view(), name="token"),
]
