"""Envelopes. The server checks whose they are, and cannot open them."""

import secrets
import time

from django.db import transaction
from django.db.models import F

from accounts import audit, rates
from accounts.access import vault_of
from accounts.actions import subscriptions
from accounts.errors import require
from accounts.models import Machine
from accounts.server_keys import server_identity
from sessions_app.actions.common import tell_boards
from sessions_app.models import Envelope, Session
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import verify
from shellboard.protocol.messages import MAX_COUNTER

_TICKET_SECONDS = 60


@transaction.atomic
def publish_envelope(machine: Machine, session: Session, statement: str, *, notify: bool) -> None:
    """Not audited: a row for each would keep a record of when an agent worked."""
    fields = verify(machine.keys, "envelope", statement, session=session.pk)
    at = max(min(field(fields, "at", int), MAX_COUNTER), 0)
    session = Session.objects.select_for_update().get(pk=session.pk)  # so a wipe comes wholly before or after
    _require_consent(session)
    is_current = (fields.get("generation"), fields.get("owner")) == (session.generation, str(session.owner))
    require(is_current, "That envelope is from before the last wipe.")
    assert session.owner
    if Envelope.objects.filter(session=session, at__gte=at).exists():
        return  # sent twice, or overtaken
    Envelope(session=session, vault=vault_of(session.owner), statement=statement, at=at).save()
    tell_boards(session)
    if notify:
        subscriptions.notify(
            session.owner.pk, f"{session.name} needs you", f"On {machine.name}", f"sessions/{session.pk}/"
        )


@transaction.atomic
def issue_ticket(machine: Machine, session: Session, enclave: str) -> str:
    """One use of one summarizer. It does not name the session."""
    _require_consent(session)
    if rates.is_within(f"ticket-audit.{session.pk}", 1, 24 * 3600):  # a row for each would record when it went quiet
        audit.record(machine, machine.team, "summary.ticket_issued", session)
    expires_at = int(time.time()) + _TICKET_SECONDS
    return server_identity("tickets").sign(
        "ticket", ticket=secrets.token_hex(16), enclave=enclave, expires_at=expires_at
    )


def _require_consent(session: Session) -> None:
    require(session.consents.filter(kind="summaries", granted=True).exists(), "Summaries are off for this session.")


def wipe_envelope(session: Session) -> None:
    """Inside the transaction of what causes it."""
    Session.objects.filter(pk=session.pk).update(generation=F("generation") + 1)
    Envelope.objects.filter(session=session).delete()
