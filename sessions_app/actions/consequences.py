"""What changes to accounts mean for sessions."""

from typing import Any

from accounts import audit, hints, signals
from accounts.models import Machine, Team, User
from sessions_app.actions.common import session_topic, tell_everyone
from sessions_app.actions.consents import switch_off
from sessions_app.actions.sharing import change_owner, forget_session, unshare_session
from sessions_app.models import LIVE, Consent


def _machine_revoked(actor: audit.Actor, machine: Machine, **_: Any) -> None:
    for session in machine.sessions.all():
        if session.presence in LIVE:
            forget_session(actor, session)
        else:
            session.grants.all().delete()
            tell_everyone(session)


def _member_restricted(actor: User, team: Team, user: User, may_view: bool, **_: Any) -> None:
    for share in user.shares.filter(session__team=team).select_related("session"):
        if share.may_type or not may_view:
            unshare_session(actor, share)
    for session in team.sessions.filter(owner=user).exclude(machine__user=user):
        assert session.machine
        change_owner(actor, session, session.machine.user)


def _member_removed(actor: User, team: Team, user: User, **_: Any) -> None:
    for session in team.sessions.filter(machine__user=user):
        forget_session(actor, session)


def _policy_changed(actor: User, team: Team, **_: Any) -> None:
    forbidden = Consent.objects.filter(session__team=team, kind__in=team.forbidden).exclude(granted=False, asked_by="")
    for consent in forbidden.select_related("session__team"):
        switch_off(actor, consent)
    for session in team.sessions.filter(presence__in=LIVE):
        tell_everyone(session)


def _push_changed(actor: User, **_: Any) -> None:
    for session_id in actor.sessions.filter(presence__in=LIVE).values_list("pk", flat=True):
        hints.send(session_topic(session_id))


def connect() -> None:
    signals.machine_revoked.connect(_machine_revoked)
    signals.member_restricted.connect(_member_restricted)
    signals.member_removed.connect(_member_removed)
    signals.policy_changed.connect(_policy_changed)
    signals.push_changed.connect(_push_changed)
