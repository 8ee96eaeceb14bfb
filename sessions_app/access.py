"""The only ways to fetch a session, each knowing who is asking."""

from sessions_app.models import Session
from shellboard.protocol.packets import Goodbye, Reason


def session_for_link(session_id: str, token: bytes) -> Session:
    if not (session := Session.objects.filter(pk=session_id).first()):
        raise Goodbye(Reason.UNKNOWN_SESSION)
    if session.view_hash:  # none if the server heard of the session only after its end
        session.access.may_type(token)
    return session
