"""Steps that several actions share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from accounts import hints
from accounts.access import take_turn, vault_of
from accounts.errors import permit, require
from accounts.models import User
from sessions_app.models import LIVE, Session, Share
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import verify
from shellboard.protocol.messages import MAX_COUNTER


def session_topic(session_id: str) -> str:
    return f"session.{session_id}"


def host_topic(session_id: str) -> str:
    """Its subject is the connection that the host has just made."""
    return f"host.{session_id}"


def tell_boards(session: Session) -> None:
    if session.owner_id:
        for user_id in (session.owner_id, *session.shares.values_list("user_id", flat=True)):
            hints.send(hints.user_topic(user_id), session_topic(session.pk))


def is_of(sessions: QuerySet[Session]) -> Exists:
    """With IN, SQLite would first sort all of their ids."""
    return Exists(sessions.filter(pk=OuterRef("session_id")))


@contextmanager
def telling_boards(sessions: QuerySet[Session]) -> Iterator[None]:
    """Each board that shows any of these hears once, after the change."""
    owners, shares = sessions.values_list("owner_id", flat=True), Share.objects.filter(is_of(sessions))
    people = {*owners.distinct(), *shares.values_list("user_id", flat=True).distinct()}
    yield
    for user_id in people - {None}:
        hints.send(hints.user_topic(user_id))


def tell_everyone(session: Session) -> None:
    """Boards, and the host."""
    tell_boards(session)
    hints.send(session_topic(session.pk))


def must_own(user: User, session: Session) -> None:
    take_turn(session.team_id)
    permit(Session.objects.filter(pk=session.pk, owner=user).exists(), "Only the session's owner can do that.")


def accept_grant(owner: User, session: Session, purpose: str, statement: str, **expected: object) -> dict[str, Any]:
    """The host checks all this again. Here it only keeps the server's rows from promising what the host will refuse."""
    must_own(owner, session)
    require(session.presence in LIVE, "That session is over.")
    fields = verify(vault_of(owner).keys, purpose, statement, session=session.pk, **expected)
    counter = min(field(fields, "counter", int), MAX_COUNTER)
    rose = Session.objects.filter(pk=session.pk, counter__lt=max(counter, 0)).update(counter=counter)
    require(rose, "The session has just changed. Try again.")
    return fields


def demand_rotation(session: Session) -> None:
    take_turn(session.team_id)
    session.grants.all().delete()
    Session.objects.filter(pk=session.pk).update(rotation_pending=True)
    tell_everyone(session)
