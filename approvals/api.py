"""The REST API for credentials and drafts, as people use it."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import membership_in
from accounts.api.base import Endpoint, Statement, done
from approvals import access
from approvals.actions import credentials, decisions
from approvals.models import Credential, Draft, FixedProgram, Run

_SEALED_VALUE = 300_000  # 64 KiB, escaped, sealed and signed


class CredentialSerializer(serializers.ModelSerializer[Credential]):
    approvers = serializers.ListField(source="holders", child=serializers.CharField(), help_text="Who still hold it.")
    secret = serializers.CharField(allow_null=True, help_text="Its value, sealed to you, if you are an approver.")

    class Meta:
        model = Credential
        fields = ("id", "team", "name", "statement", "needs_rotation", "changed_at", "approvers", "secret")


class SavedCredentialSerializer(serializers.Serializer[Any]):
    team = serializers.UUIDField()
    statement = Statement()
    secrets = serializers.DictField(child=Statement(max_length=_SEALED_VALUE), help_text="By approver.")
    rotated = serializers.BooleanField(help_text="Its value is new.")


class RunSerializer(serializers.ModelSerializer[Run]):
    class Meta:
        model = Run
        fields: tuple[str, ...] = ("id", "state", "statement")


class RunOutputSerializer(RunSerializer):
    class Meta:
        model = Run
        fields = (*RunSerializer.Meta.fields, "output")


class DraftSerializer(serializers.ModelSerializer[Draft]):
    team = serializers.UUIDField(source="machine.team_id")
    machine_user = serializers.CharField(source="machine.user")
    certificate = serializers.CharField(source="machine.certificate")
    decisions = serializers.SlugRelatedField[Any](many=True, read_only=True, slug_field="statement")
    runs = RunSerializer(many=True)
    key = serializers.SerializerMethodField(help_text="The draft's key, sealed to you.")
    decides = serializers.SerializerMethodField()

    class Meta:
        model = Draft
        fields = (
            *("id", "state", "is_open", "is_window", "created_at", "expires_at", "team", "machine", "machine_user"),
            *("certificate", "statement", "body", "key", "decides", "decisions", "runs"),
        )

    def get_key(self, draft: Draft) -> str:
        return draft.keys.all()[0].sealed

    @extend_schema_field(serializers.BooleanField())
    def get_decides(self, draft: Draft) -> bool:
        return draft.keys.all()[0].decides


class DraftFilter(serializers.Serializer[Any]):
    open = serializers.BooleanField(allow_null=True, default=None, help_text="Only those that are open, or are not.")


class DecisionSerializer(serializers.Serializer[Any]):
    statement = Statement()
    releases = serializers.DictField(child=Statement(max_length=_SEALED_VALUE), help_text="By credential.")


class WaitingSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()


class ProgramSerializer(serializers.ModelSerializer[FixedProgram]):
    machine = serializers.CharField()
    author = serializers.CharField()

    class Meta:
        model = FixedProgram
        fields = ("id", "name", "machine", "author")


class SavedProgramSerializer(serializers.Serializer[Any]):
    draft = serializers.UUIDField()
    statement = Statement(max_length=_SEALED_VALUE)


class Credentials(Endpoint, ListAPIView[Credential]):
    """The credentials of your teams."""

    serializer_class = CredentialSerializer

    def get_queryset(self) -> QuerySet[Credential]:
        return access.credentials_with_values_of(self.user)


class OneCredential(Endpoint):
    serializer_class = CredentialSerializer

    def get(self, request: Request, credential_id: UUID) -> Response:
        """One credential."""
        return self.show(get_object_or_404(access.credentials_with_values_of(self.user), pk=credential_id))

    @extend_schema(request=SavedCredentialSerializer, responses={204: None})
    def put(self, request: Request, credential_id: UUID) -> Response:
        """Create, change or rotate it. Its open drafts end."""
        given = self.given(SavedCredentialSerializer)
        credentials.save_credential(membership_in(self.user, given.pop("team")), credential_id, **given)
        return done()

    def delete(self, request: Request, credential_id: UUID) -> Response:
        """Delete it, as one of its approvers or as an admin."""
        credentials.delete_credential(self.user, get_object_or_404(access.credentials_of(self.user), pk=credential_id))
        return done()


@extend_schema(parameters=[DraftFilter])
class Drafts(Endpoint, ListAPIView[Draft]):
    """The drafts that you asked for or may decide, newest first."""

    serializer_class = DraftSerializer

    def get_queryset(self) -> QuerySet[Draft]:
        drafts, is_open = access.drafts_of(self.user), self.given(DraftFilter)["open"]
        return drafts if is_open is None else drafts.filter(is_open=is_open)


class Waiting(Endpoint):
    serializer_class = WaitingSerializer

    def get(self, request: Request) -> Response:
        """How many drafts wait for your decision."""
        return self.show({"count": access.waiting_for(self.user).count()})


class OneDraft(Endpoint):
    serializer_class = DraftSerializer

    def get(self, request: Request, draft_id: UUID) -> Response:
        """One draft."""
        return self.show(access.draft_seen_by(self.user, draft_id))

    @extend_schema(request=DecisionSerializer, responses={204: None})
    def put(self, request: Request, draft_id: UUID) -> Response:
        """Approve or deny it. The approval that completes a credential's quorum carries its release."""
        decisions.decide(self.user, access.draft_seen_by(self.user, draft_id), **self.given(DecisionSerializer))
        return done()

    def delete(self, request: Request, draft_id: UUID) -> Response:
        """Revoke it, and cancel its run."""
        decisions.revoke(self.user, access.draft_seen_by(self.user, draft_id))
        return done()


class RunOutput(Endpoint):
    serializer_class = RunOutputSerializer

    def get(self, request: Request, draft_id: UUID, run_id: UUID) -> Response:
        """A run's record, with its sealed output."""
        return self.show(get_object_or_404(access.draft_seen_by(self.user, draft_id).runs, pk=run_id))


class Programs(Endpoint, ListAPIView[FixedProgram]):
    """The fixed programs that are for your machines, or that you administer."""

    serializer_class = ProgramSerializer

    def get_queryset(self) -> QuerySet[FixedProgram]:
        return access.programs_of(self.user)


class OneProgram(Endpoint):
    serializer_class = ProgramSerializer

    @extend_schema(request=SavedProgramSerializer, responses={204: None})
    def put(self, request: Request, program_id: UUID) -> Response:
        """Save a draft as a fixed program, for its machine."""
        given = self.given(SavedProgramSerializer)
        credentials.save_program(
            self.user, access.draft_seen_by(self.user, given["draft"]), program_id, given["statement"]
        )
        return done()

    def delete(self, request: Request, program_id: UUID) -> Response:
        """Delete it."""
        credentials.delete_program(self.user, get_object_or_404(access.programs_of(self.user), pk=program_id))
        return done()
