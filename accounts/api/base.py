"""What every endpoint shares: who is asking, how often they may, and how a refusal reads."""

from typing import Any

from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.db import IntegrityError, InterfaceError, OperationalError
from django.http import Http404
from rest_framework import authentication, exceptions, serializers, views
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import machine_with_header
from accounts.errors import RefusedError
from accounts.models import Machine, User
from shellboard.protocol import ProtocolError
from shellboard.text import MAX_NAME_LENGTH, one_line

MAX_STATEMENT = 64 * 1024


class MachineAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Machine]:
        if not (machine := machine_with_header(request.headers.get("Authorization", ""))):
            raise exceptions.AuthenticationFailed("This machine is not linked, or was revoked. Run `shellboard login`.")
        return None, machine  # no user: a machine's token never acts as its person

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class Endpoint(GenericAPIView[Any]):
    """For a signed-in person."""

    throttle_scope = "person"

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user

    def given(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        parsed = serializer(
            data=self.request.query_params if self.request.method in ("GET", "DELETE") else self.request.data
        )
        parsed.is_valid(raise_exception=True)
        return dict(parsed.validated_data)

    def show(self, instance: object, status: int = 200) -> Response:
        return Response(self.get_serializer(instance).data, status)


class OpenEndpoint(Endpoint):
    """For anyone. Each use needs a secret from a link."""

    permission_classes = ()
    throttle_scope = "open"


class MachineEndpoint(Endpoint):
    authentication_classes = (MachineAuthentication,)
    permission_classes = ()
    throttle_scope = "machine"

    @property
    def machine(self) -> Machine:
        assert isinstance(self.request.auth, Machine)
        return self.request.auth


class Statement(serializers.CharField):
    """A signed statement or a locked box, as docs/trust.md describes."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("max_length", MAX_STATEMENT)
        super().__init__(**options)


class Name(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_NAME_LENGTH, **options)

    def to_internal_value(self, data: Any) -> str:
        name = one_line(super().to_internal_value(data), MAX_NAME_LENGTH + 1)
        if not name and not self.allow_blank:
            self.fail("blank")
        return name


def done() -> Response:
    return Response(status=204)


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RefusedError):
        return Response({"detail": str(error)}, 409)
    if isinstance(error, ProtocolError):
        return Response({"detail": f"A signed part of the request was refused: {error}."}, 400)
    if isinstance(error, IntegrityError):
        return Response({"detail": "Something else changed it at the same moment. Try again."}, 409)
    if isinstance(error, OperationalError | InterfaceError):
        return Response({"detail": "The database does not answer. Try again in a moment."}, 503)
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": "A request can be 16 MiB at most."}, 413)
    if isinstance(error, RecursionError):
        return Response({"detail": "The JSON is nested too deeply."}, 400)
    if isinstance(error, PermissionDenied):
        return Response({"detail": str(error)}, 403)
    if isinstance(error, Http404):
        return Response({"detail": "That does not exist, or is not yours to see."}, 404)
    return views.exception_handler(error, context)
