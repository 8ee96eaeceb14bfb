"""Teams, their rosters and members, and the audit log."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import access
from accounts.actions import members, teams
from accounts.api.base import Endpoint, Name, Statement, done
from accounts.models import AuditEvent, Membership, RosterEntry


class TeamSerializer(serializers.ModelSerializer[Membership]):
    id = serializers.UUIDField(source="team_id")
    name = serializers.CharField(source="team.name")
    forbidden = serializers.ListField(source="team.forbidden", child=serializers.CharField())

    class Meta:
        model = Membership
        fields = ("id", "name", "role", "pin", "confirmed", "forbidden")


class EntrySerializer(serializers.Serializer[Any]):
    entry = Statement()


class FoundingSerializer(EntrySerializer):
    pin = Statement()


class NewTeamSerializer(FoundingSerializer):
    team_id = serializers.UUIDField()
    name = Name()


class RosterEntrySerializer(serializers.ModelSerializer[RosterEntry]):
    class Meta:
        model = RosterEntry
        fields = ("number", "statement")


class MemberSerializer(serializers.ModelSerializer[Membership]):
    username = serializers.CharField(source="user.username")
    keys = serializers.CharField(source="user.vault.keys", allow_null=True, help_text="Trust only the roster's.")

    class Meta:
        model = Membership
        fields = ("username", "role", "confirmed", "keys", "joined_at")


class AuditSerializer(serializers.ModelSerializer[AuditEvent]):
    class Meta:
        model = AuditEvent
        fields = ("id", "at", "team", "actor", "action", "target", "detail")


class AuditFilter(serializers.Serializer[Any]):
    team = serializers.UUIDField(required=False)
    actor = serializers.CharField(required=False)
    action = serializers.CharField(required=False)
    since = serializers.DateTimeField(required=False, source="at__gte")


class Teams(Endpoint, ListAPIView[Membership]):
    """Your teams."""

    serializer_class = TeamSerializer

    def get_queryset(self) -> QuerySet[Membership]:
        return access.memberships_of(self.user)

    @extend_schema(request=NewTeamSerializer, responses={201: TeamSerializer})
    def post(self, request: Request) -> Response:
        """Found a team."""
        return self.show(teams.create_team(self.user, **self.given(NewTeamSerializer)), 201)


class TeamEndpoint(Endpoint):
    @property
    def mine(self) -> Membership:
        return access.membership_in(self.user, self.kwargs["team_id"])


class TeamRoster(TeamEndpoint, ListAPIView[RosterEntry]):
    """The roster's entries, in order."""

    serializer_class = RosterEntrySerializer

    def get_queryset(self) -> QuerySet[RosterEntry]:
        return self.mine.team.entries.order_by("number")

    @extend_schema(request=EntrySerializer, responses={204: None})
    def post(self, request: Request, team_id: UUID) -> Response:
        """Add an entry: confirm a newcomer, change a role, hand the team over, or record a removal."""
        teams.append_to_roster(self.mine, **self.given(EntrySerializer))
        return done()

    @extend_schema(request=FoundingSerializer, responses={204: None})
    def put(self, request: Request, team_id: UUID) -> Response:
        """Start the roster again, as an owner with a new vault."""
        teams.restart_roster(self.mine, **self.given(FoundingSerializer))
        return done()


class Members(TeamEndpoint, ListAPIView[Membership]):
    """The team's members."""

    serializer_class = MemberSerializer

    def get_queryset(self) -> QuerySet[Membership]:
        return access.members_of(self.mine).select_related("user__vault")


class Member(TeamEndpoint):
    serializer_class = MemberSerializer

    def delete(self, request: Request, team_id: UUID, username: str) -> Response:
        """Remove a member, or leave."""
        members.remove_member(self.user, access.teammate(self.mine, username))
        return done()


@extend_schema(parameters=[AuditFilter])
class Audit(Endpoint, ListAPIView[AuditEvent]):
    """The audit log of the teams that you administer, newest first."""

    serializer_class = AuditSerializer

    def get_queryset(self) -> QuerySet[AuditEvent]:
        return access.audit_seen_by(self.user).filter(**self.given(AuditFilter))
