"""Machines: the two ends of linking, and the list."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import access
from accounts.actions import machines
from accounts.api.base import Endpoint, MachineEndpoint, OpenEndpoint, Statement, done
from accounts.models import HANDLE_PATTERN, LinkRequest, Machine


class NewLinkSerializer(serializers.Serializer[Any]):
    handle = serializers.RegexField(f"^{HANDLE_PATTERN}$")
    token_hash = serializers.RegexField("^[0-9a-f]{64}$")
    offer = Statement(max_length=2000)


class LinkSerializer(serializers.ModelSerializer[LinkRequest]):
    class Meta:
        model = LinkRequest
        fields = ("offer", "expires_at")


class LinkAnswerSerializer(serializers.Serializer[Any]):
    team = serializers.UUIDField()
    certificate = Statement()
    answer = Statement()


class MachineSerializer(serializers.ModelSerializer[Machine]):
    user = serializers.CharField()
    team_name = serializers.CharField(source="team.name")

    class Meta:
        model = Machine
        fields = ("id", "name", "user", "team", "team_name", "certificate", "linked_at", "last_seen")


class OwnMachineSerializer(MachineSerializer):
    class Meta:
        model = Machine
        fields = (*MachineSerializer.Meta.fields, "answer")


class Links(OpenEndpoint):
    serializer_class = LinkSerializer

    @extend_schema(request=NewLinkSerializer, responses={201: LinkSerializer})
    def post(self, request: Request) -> Response:
        """Ask to be linked. The machine's token works once someone has approved."""
        return self.show(machines.request_link(**self.given(NewLinkSerializer)), 201)


class Link(Endpoint):
    serializer_class = LinkSerializer

    def get(self, request: Request, handle: str) -> Response:
        """A waiting machine's offer."""
        return self.show(access.link_request(handle))

    @extend_schema(request=LinkAnswerSerializer, responses={201: MachineSerializer})
    def put(self, request: Request, handle: str) -> Response:
        """Link it to you, in one of your teams."""
        given = self.given(LinkAnswerSerializer)
        machine = machines.link_machine(access.membership_in(self.user, given.pop("team")), handle, **given)
        return Response(MachineSerializer(machine).data, 201)


class Machines(Endpoint, ListAPIView[Machine]):
    """Your machines."""

    serializer_class = MachineSerializer

    def get_queryset(self) -> QuerySet[Machine]:
        return access.machines_of(self.user)


class OneMachine(Endpoint):
    serializer_class = MachineSerializer

    def delete(self, request: Request, machine_id: str) -> Response:
        """Revoke one of your machines."""
        machines.revoke_machine(self.user, get_object_or_404(access.machines_of(self.user), pk=machine_id))
        return done()


class ThisMachine(MachineEndpoint):
    serializer_class = OwnMachineSerializer

    def get(self, request: Request) -> Response:
        """The machine that this token belongs to."""
        return self.show(self.machine)

    def delete(self, request: Request) -> Response:
        """Unlink it."""
        machines.revoke_machine(self.machine, self.machine)
        return done()
