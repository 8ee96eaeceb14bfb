"""The REST API for sessions, as people use it."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import membership_in, teammate
from accounts.api.base import Endpoint, Name, Statement, done
from accounts.errors import permit
from accounts.models import Membership
from sessions_app import access
from sessions_app.actions import consents, sharing
from sessions_app.models import Consent, Presence, Session, Share


class ShareSerializer(serializers.ModelSerializer[Share]):
    user = serializers.CharField()

    class Meta:
        model = Share
        fields = ("user", "may_type")


class ConsentSerializer(serializers.ModelSerializer[Consent]):
    class Meta:
        model = Consent
        fields = ("kind", "granted", "asked_by", "challenge")


class SessionSerializer(serializers.ModelSerializer[Session]):
    owner = serializers.CharField()
    machine = serializers.CharField()
    team_name = serializers.CharField(source="team.name")
    writable = serializers.BooleanField()
    shares = ShareSerializer(many=True)
    consents = ConsentSerializer(many=True)
    machine_user = serializers.CharField(source="machine.user")
    certificate = serializers.CharField(source="machine.certificate")
    envelope = serializers.SerializerMethodField(help_text="Its card, sealed to the owner. Null for anyone else.")

    class Meta:
        model = Session
        fields: tuple[str, ...] = (
            *("id", "name", "presence", "exit_code", "created_at", "changed_at", "owner", "machine", "team"),
            *("team_name", "writable", "rotation_pending", "counter", "shares", "consents"),
            *("machine_user", "certificate", "generation", "envelope"),
        )

    @extend_schema_field(serializers.CharField(allow_null=True))
    def get_envelope(self, session: Session) -> str | None:
        is_owner = session.owner_id == self.context["request"].user.pk
        return session.envelope.statement if is_owner and hasattr(session, "envelope") else None


class SessionWithKeysSerializer(SessionSerializer):
    grant = serializers.SerializerMethodField(help_text="The session's keys, sealed to your vault.")

    class Meta:
        model = Session
        fields = (*SessionSerializer.Meta.fields, "grant")

    @extend_schema_field(serializers.CharField(allow_null=True))
    def get_grant(self, session: Session) -> str | None:
        grant = access.key_grant_for(self.context["request"].user, session)
        return grant.statement if grant else None


class SessionFilter(serializers.Serializer[Any]):
    id = serializers.ListField(child=serializers.CharField(), required=False, max_length=100, source="id__in")
    team = serializers.UUIDField(required=False)
    presence = serializers.ChoiceField(Presence.choices, required=False)
    search = serializers.CharField(required=False, source="name__icontains")


class RenameSerializer(serializers.Serializer[Any]):
    name = Name()


class GrantSerializer(serializers.Serializer[Any]):
    statement = Statement(max_length=2000)


@extend_schema(parameters=[SessionFilter], methods=["GET"])
class Sessions(Endpoint, ListAPIView[Session]):
    """Your sessions and those shared with you, newest first."""

    serializer_class = SessionSerializer

    def get_queryset(self) -> QuerySet[Session]:
        return access.sessions_of(self.user).filter(**self.given(SessionFilter))

    @extend_schema(operation_id="sessions_clean_up")
    def delete(self, request: Request) -> Response:
        """Remove all of your sessions that are over."""
        sharing.clean_up(self.user)
        return done()


class SessionEndpoint(Endpoint):
    serializer_class = SessionWithKeysSerializer

    def owned(self) -> Session:
        return access.session_owned_by(self.user, self.kwargs["session_id"])

    def teammate_in(self, session: Session) -> Membership:
        return teammate(membership_in(self.user, str(session.team_id)), self.kwargs["username"])


class OneSession(SessionEndpoint):
    def get(self, request: Request, session_id: str) -> Response:
        """A session, with its keys sealed to you."""
        return self.show(access.session_seen_by(self.user, session_id))

    @extend_schema(request=RenameSerializer)
    def put(self, request: Request, session_id: str) -> Response:
        """Rename it."""
        sharing.rename_session(self.user, session := self.owned(), **self.given(RenameSerializer))
        return self.show(session)

    def delete(self, request: Request, session_id: str) -> Response:
        """Remove it from boards, if it is not online."""
        sharing.remove_session(self.user, self.owned())
        return done()


class SessionShare(SessionEndpoint):
    @extend_schema(request=GrantSerializer, responses={204: None})
    def put(self, request: Request, session_id: str, username: str) -> Response:
        """Share it with a teammate."""
        session = self.owned()
        sharing.share_session(self.user, session, self.teammate_in(session), **self.given(GrantSerializer))
        return done()

    def delete(self, request: Request, session_id: str, username: str) -> Response:
        """Stop sharing it with them, or leave it. Its keys rotate."""
        session = access.session_seen_by(self.user, session_id)
        permit(self.user.username in (username, str(session.owner)), "Only the session's owner can do that.")
        sharing.unshare_session(self.user, get_object_or_404(session.shares, user__username=username))
        return done()


class SessionOwner(SessionEndpoint):
    @extend_schema(request=GrantSerializer, responses={204: None})
    def put(self, request: Request, session_id: str, username: str) -> Response:
        """Hand it over. Its shares and consents end, and its keys rotate."""
        session = self.owned()
        sharing.hand_over_session(self.user, session, self.teammate_in(session), **self.given(GrantSerializer))
        return done()


class SessionConsent(SessionEndpoint):
    def consent(self) -> Consent:
        return get_object_or_404(self.owned().consents, kind=self.kwargs["kind"])

    @extend_schema(request=GrantSerializer, responses={204: None})
    def put(self, request: Request, session_id: str, kind: str) -> Response:
        """Grant a consent."""
        consents.grant_consent(self.user, self.consent(), **self.given(GrantSerializer))
        return done()

    def delete(self, request: Request, session_id: str, kind: str) -> Response:
        """Revoke a consent, or decline a request for one."""
        consents.revoke_consent(self.user, self.consent())
        return done()
