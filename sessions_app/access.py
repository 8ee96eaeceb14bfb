"""The only ways to fetch a session, each knowing who is asking. What is not theirs is not found."""

from django.db.models import Prefetch, Q, QuerySet
from django.shortcuts import get_object_or_404

from accounts.errors import permit
from accounts.models import Machine, User
from sessions_app.models import Consent, KeyGrant, Session, Share
from shellboard.protocol.packets import Goodbye, Reason


def session_for_link(session_id: str, token: bytes) -> Session:
    if not (session := Session.objects.filter(pk=session_id).first()):
        raise Goodbye(Reason.UNKNOWN_SESSION)
    if session.view_hash:  # none if the server heard of the session only after its end
        session.access.may_type(token)
    return session


def sessions_of(user: User) -> QuerySet[Session]:
    """Theirs, and those shared with them."""
    visible = Session.objects.filter(Q(owner=user) | Q(pk__in=user.shares.values("session_id")))
    shares = Prefetch("shares", Share.objects.select_related("user").order_by("user__username"))
    related = visible.select_related("machine__user", "team", "owner", "envelope").prefetch_related(shares, "consents")
    return related.order_by("-created_at", "id")


def session_seen_by(user: User, session_id: str) -> Session:
    return get_object_or_404(sessions_of(user), pk=session_id)


def session_owned_by(user: User, session_id: str) -> Session:
    session = session_seen_by(user, session_id)
    permit(session.owner == user, "Only the session's owner can do that.")
    return session


def session_on(machine: Machine, session_id: str) -> Session:
    return get_object_or_404(machine.sessions.select_related("team", "owner"), pk=session_id)


def key_grant_for(user: User, session: Session) -> KeyGrant | None:
    return session.grants.filter(vault__user=user).first()


def consents_of(user: User) -> QuerySet[Consent]:
    return Consent.objects.filter(session__owner=user)
