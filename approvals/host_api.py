"""The REST API for credentials and drafts, as machines use it. They can ask, and never decide."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import MachineEndpoint, Statement, done
from approvals import access
from approvals.actions import drafts
from approvals.models import State

_LARGEST_BOX = 1_000_000


class KnownRosterSerializer(serializers.Serializer[Any]):
    roster_length = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)


class CatalogSerializer(serializers.Serializer[Any]):
    credentials = serializers.ListField(child=Statement())
    programs = serializers.ListField(child=Statement())
    roster = serializers.ListField(child=Statement(), help_text="The entries after `roster_length`.")
    retention_hours = serializers.IntegerField()


class NewDraftSerializer(serializers.Serializer[Any]):
    statement = Statement()
    body = Statement(max_length=_LARGEST_BOX)
    keys = serializers.DictField(child=Statement(max_length=200), help_text="The draft's key, sealed, by user name.")


class RunRecordSerializer(serializers.Serializer[Any]):
    statement = Statement(max_length=2000)
    output = Statement(max_length=_LARGEST_BOX, allow_blank=True)


class DraftReportSerializer(KnownRosterSerializer):
    state = serializers.ChoiceField(State.choices, help_text="As the broker has it.")
    run = RunRecordSerializer(allow_null=True)


class DecidedSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(State.choices)
    decisions = serializers.ListField(child=Statement())
    releases = serializers.ListField(child=Statement())
    roster = serializers.ListField(child=Statement())


class Catalog(MachineEndpoint):
    serializer_class = CatalogSerializer

    @extend_schema(parameters=[KnownRosterSerializer])
    def get(self, request: Request) -> Response:
        """The policies of the team's credentials, and this machine's fixed programs."""
        team = self.machine.team
        return self.show(
            {
                "credentials": team.credentials.order_by("name").values_list("statement", flat=True),
                "programs": self.machine.programs.order_by("name").values_list("statement", flat=True),
                "roster": team.roster_entries(self.given(KnownRosterSerializer)["roster_length"]),
                "retention_hours": team.retention_hours,
            }
        )


class NewDraft(MachineEndpoint):
    serializer_class = NewDraftSerializer

    @extend_schema(responses={204: None})
    def post(self, request: Request) -> Response:
        """Ask for approval."""
        drafts.submit_draft(self.machine, **self.given(NewDraftSerializer))
        return done()


class DraftReport(MachineEndpoint):
    serializer_class = DecidedSerializer

    @extend_schema(request=DraftReportSerializer)
    def put(self, request: Request, draft_id: UUID) -> Response:
        """Report a draft's state and one of its runs, and learn what was decided."""
        draft, report = access.draft_of(self.machine, draft_id), self.given(DraftReportSerializer)
        draft = drafts.take_report(self.machine, draft, report["state"], report["run"])
        return self.show(
            {
                "state": draft.state,
                "decisions": draft.decisions.values_list("statement", flat=True),
                "releases": draft.releases.values_list("statement", flat=True),
                "roster": self.machine.team.roster_entries(report["roster_length"]),
            }
        )
