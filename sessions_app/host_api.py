"""The REST API for sessions, as their machines use it."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import subscriptions_of
from accounts.api.base import MachineEndpoint, Statement, done
from sessions_app import access
from sessions_app.actions.envelopes import issue_ticket, publish_envelope
from sessions_app.actions.hosting import synchronise
from sessions_app.models import Envelope
from shellboard.protocol.consents import CONSENTS
from shellboard.protocol.messages import MAX_COUNTER


class ReportSerializer(serializers.Serializer[Any]):
    epoch = serializers.IntegerField(min_value=0, max_value=2**31 - 1)
    counter = serializers.IntegerField(min_value=0, max_value=MAX_COUNTER)
    roster_length = serializers.IntegerField(min_value=0, max_value=2**31 - 1)
    grants = serializers.DictField(child=Statement(max_length=2000), help_text="Sealed keys, by user name.")
    consents = serializers.DictField(child=serializers.BooleanField(), help_text="Those set on the machine since.")
    serials = serializers.DictField(
        child=serializers.IntegerField(min_value=0, max_value=2**31 - 1),
        default=dict,
        help_text="How often each was set on the machine. A grant counts once for each number.",
    )
    challenges = serializers.DictField(
        child=serializers.CharField(max_length=32), default=dict, help_text="What the next grant of each must quote."
    )

    def validate_consents(self, consents: dict[str, bool]) -> dict[str, bool]:
        if not consents.keys() <= CONSENTS.keys():
            raise serializers.ValidationError(f"The kinds are {', '.join(CONSENTS)}.")
        return consents


class PolicySerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    owner = serializers.CharField()
    rotate = serializers.BooleanField()
    handovers = serializers.ListField(child=Statement())
    shares = serializers.ListField(child=Statement())
    consents = serializers.DictField(child=Statement(allow_blank=True), help_text="Those granted, by kind.")
    forbidden = serializers.ListField(child=serializers.CharField())
    generation = serializers.IntegerField(help_text="What the next envelope must name.")
    has_envelope = serializers.BooleanField()
    push = Statement(allow_null=True, help_text="The owner's word that they want to be notified.")
    roster = serializers.ListField(child=Statement(), help_text="The entries after `roster_length`.")


class SessionPolicy(MachineEndpoint):
    serializer_class = PolicySerializer

    @extend_schema(request=ReportSerializer)
    def put(self, request: Request, session_id: str) -> Response:
        """Report keys and consents, and learn what owners and admins have decided."""
        session, report = access.session_on(self.machine, session_id), self.given(ReportSerializer)
        known = report.pop("roster_length")
        synchronise(self.machine, session, **report)
        session.refresh_from_db(fields=["generation"])
        return self.show(
            {
                "name": session.name,
                "owner": str(session.owner),
                "rotate": session.rotation_pending and report["epoch"] <= session.epoch,
                "handovers": session.handovers,
                "shares": session.shares.values_list("statement", flat=True),
                "consents": dict(session.consents.filter(granted=True).values_list("kind", "statement")),
                "forbidden": self.machine.team.forbidden,
                "generation": session.generation,
                "has_envelope": Envelope.objects.filter(session=session).exists(),
                "push": subscriptions_of(session.owner).values_list("statement", flat=True).first(),
                "roster": self.machine.team.roster_entries(known),
            }
        )


class EnvelopeSerializer(serializers.Serializer[Any]):
    statement = Statement(max_length=16 * 1024)
    notify = serializers.BooleanField(help_text="It has just come to need a person, and they asked for push.")


class SessionEnvelope(MachineEndpoint):
    serializer_class = EnvelopeSerializer

    @extend_schema(responses={204: None})
    def put(self, request: Request, session_id: str) -> Response:
        """Replace the session's sealed card."""
        publish_envelope(self.machine, access.session_on(self.machine, session_id), **self.given(EnvelopeSerializer))
        return done()


class EnclaveSerializer(serializers.Serializer[Any]):
    enclave = serializers.RegexField("^[0-9a-f]{64}$", help_text="The SHA-256 of the attested summarizer's keys.")


class SummaryTicketSerializer(serializers.Serializer[Any]):
    ticket = Statement()


class SummaryTicket(MachineEndpoint):
    serializer_class = SummaryTicketSerializer
    throttle_scope = "ticket"

    @extend_schema(request=EnclaveSerializer)
    def post(self, request: Request, session_id: str) -> Response:
        """A ticket for one summary, good for a minute. It needs the summaries consent."""
        session = access.session_on(self.machine, session_id)
        return self.show({"ticket": issue_ticket(self.machine, session, **self.given(EnclaveSerializer))})
