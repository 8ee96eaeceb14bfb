"""The signed-in person, and their vault."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import signed_in_just_now
from accounts.actions import vaults
from accounts.api.base import Endpoint, Statement, done
from accounts.errors import permit
from accounts.models import KEYS_LENGTH, User


class WrapsSerializer(serializers.Serializer[Any]):
    wraps = Statement()


class VaultSerializer(WrapsSerializer):
    keys = serializers.CharField(max_length=KEYS_LENGTH)


class MeSerializer(serializers.ModelSerializer[User]):
    vault = VaultSerializer(allow_null=True)

    class Meta:
        model = User
        fields = ("username", "vault")


class Me(Endpoint):
    serializer_class = MeSerializer

    def get(self, request: Request) -> Response:
        """Who is signed in, and their wrapped vault."""
        return self.show(self.user)


class MyVault(Endpoint):
    serializer_class = VaultSerializer

    @extend_schema(responses={201: VaultSerializer})
    def post(self, request: Request) -> Response:
        """Store a vault that the browser made."""
        return self.show(vaults.create_vault(self.user, **self.given(VaultSerializer)), 201)

    @extend_schema(request=WrapsSerializer)
    def put(self, request: Request) -> Response:
        """Replace its wraps: a new passphrase, recovery key or passkey."""
        return self.show(vaults.rewrap_vault(self.user, **self.given(WrapsSerializer)))

    def delete(self, request: Request) -> Response:
        """Reset it. This wipes all that was sealed to it, and needs a sign-in from the last five minutes."""
        permit(signed_in_just_now(request._request), "Sign in again first.")
        vaults.reset_vault(self.user)
        return done()
