"""Every change to a session."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from sessions_app.models import LIVE, Presence, Session
from shellboard.protocol.keys import session_id_of
from shellboard.protocol.packets import Goodbye, HostHello, Reason, Status
from shellboard.text import one_line


@transaction.atomic
def register_session(session_id: str, hello: HostHello) -> None:
    if session_id_of(hello.token) != session_id:
        raise Goodbye(Reason.REFUSED, "That token does not belong to this session.")
    if not settings.ALLOW_UNLINKED:
        raise Goodbye(
            Reason.REFUSED,
            "It takes no unlinked machines. Its operator can set SHELLBOARD_ALLOW_UNLINKED=true.",
        )
    first_seen = {"name": one_line(hello.name), "presence": Presence.OFFLINE, "changed_at": timezone.now()}
    session, _ = Session.objects.get_or_create(pk=session_id, defaults=first_seen)
    if hello.access.view_hash and hello.access != session.access:
        session.view_hash, session.write_hash = hello.access.view_hash, hello.access.write_hash
        session.save(update_fields=["view_hash", "write_hash"])
    record_status(session_id, hello.status)


def record_status(session_id: str, status: Status) -> None:
    """An outcome is final."""
    Session.objects.filter(pk=session_id, presence__in=LIVE).update(
        presence=status.presence, exit_code=status.exit_code, changed_at=timezone.now()
    )


def mark_all_offline() -> None:
    """On starting: hosts that are still there will reconnect."""
    Session.objects.filter(presence=Presence.ONLINE).update(presence=Presence.OFFLINE, changed_at=timezone.now())
