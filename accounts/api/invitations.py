"""Inviting, and coming in by a link."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import access
from accounts.actions import invitations, users
from accounts.api.base import Endpoint, Name, OpenEndpoint, Statement, done
from accounts.api.teams import TeamEndpoint, TeamSerializer
from accounts.errors import RefusedError
from accounts.models import HANDLE_PATTERN, Invitation, User
from accounts.sign_in import TICKET


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    invited_by = serializers.CharField()
    claimed_by = serializers.CharField(allow_null=True)

    class Meta:
        model = Invitation
        fields = ("id", "role", "note", "invited_by", "claimed_by", "statement", "answer", "expires_at")


class NewInvitationSerializer(serializers.Serializer[Any]):
    statement = Statement()
    offer = Statement()
    note = Name(allow_blank=True, default="")


class TicketSerializer(serializers.Serializer[Any]):
    handle = serializers.RegexField(f"^{HANDLE_PATTERN}$")


class OfferSerializer(serializers.Serializer[Any]):
    offer = Statement(allow_null=True, help_text="Null for the set-up token.")
    may_sign_up = serializers.BooleanField()


class AcceptanceSerializer(TicketSerializer):
    answer = Statement()
    pin = Statement()


class Invitations(TeamEndpoint, ListAPIView[Invitation]):
    """Invitations that are open, or accepted and not yet on the roster."""

    serializer_class = InvitationSerializer

    def get_queryset(self) -> QuerySet[Invitation]:
        return access.invitations_of(self.mine)

    @extend_schema(request=NewInvitationSerializer, responses={201: InvitationSerializer})
    def post(self, request: Request, team_id: UUID) -> Response:
        """Invite someone."""
        return self.show(invitations.invite(self.mine, **self.given(NewInvitationSerializer)), 201)


class OneInvitation(TeamEndpoint):
    serializer_class = InvitationSerializer

    def delete(self, request: Request, team_id: UUID, invitation_id: str) -> Response:
        """Withdraw an invitation."""
        invitation = get_object_or_404(access.invitations_of(self.mine), pk=invitation_id)
        invitations.withdraw_invitation(self.user, invitation)
        return done()


class Ticket(OpenEndpoint):
    serializer_class = OfferSerializer

    @extend_schema(request=TicketSerializer)
    def post(self, request: Request) -> Response:
        """Show a set-up token or an invitation's handle. This browser may then sign up."""
        handle = self.given(TicketSerializer)["handle"]
        user = request.user if isinstance(request.user, User) else None
        invitation = (access.open_invitations(handle, user) if user else access.unanswered_invitations(handle)).first()
        if not invitation and not users.is_setup_token(handle):
            raise RefusedError(invitations.UNUSABLE)
        request.session[TICKET] = handle
        return self.show({"offer": invitation.offer if invitation else None, "may_sign_up": users.may_sign_up(handle)})


class Acceptance(Endpoint):
    serializer_class = TeamSerializer

    @extend_schema(request=AcceptanceSerializer, responses={201: TeamSerializer})
    def post(self, request: Request) -> Response:
        """Accept an invitation."""
        return self.show(invitations.accept_invitation(self.user, **self.given(AcceptanceSerializer)), 201)
