"""Push notifications."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import subscriptions_of
from accounts.actions import subscriptions
from accounts.api.base import Endpoint, Statement, done
from accounts.push import public_key


class AddressSerializer(serializers.Serializer[Any]):
    endpoint = serializers.URLField(max_length=1000)


class SubscriptionSerializer(AddressSerializer):
    p256dh = serializers.RegexField(r"^[\w-]{87}$")
    auth = serializers.RegexField(r"^[\w-]{22}$")
    statement = Statement(max_length=2000)


class PushSerializer(serializers.Serializer[Any]):
    key = serializers.CharField(help_text="The server's VAPID key.")
    endpoints = serializers.ListField(child=serializers.URLField())


class Push(Endpoint):
    serializer_class = PushSerializer

    def get(self, request: Request) -> Response:
        """What a browser needs to subscribe, and where you have."""
        return self.show({"key": public_key(), "endpoints": [row.endpoint for row in subscriptions_of(self.user)]})

    @extend_schema(request=SubscriptionSerializer, responses={204: None})
    def put(self, request: Request) -> Response:
        """Turn push on for a browser."""
        subscriptions.subscribe(self.user, **self.given(SubscriptionSerializer))
        return done()

    @extend_schema(parameters=[AddressSerializer])
    def delete(self, request: Request) -> Response:
        """Turn it off."""
        subscriptions.unsubscribe(self.user, **self.given(AddressSerializer))
        return done()
