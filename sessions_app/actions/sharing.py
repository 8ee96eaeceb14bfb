"""Who besides its owner may open a session, and who its owner is."""

from django.db import transaction

from accounts import audit, hints
from accounts.access import must_run, take_turn, vault_of
from accounts.errors import require
from accounts.models import Membership, Role, User
from sessions_app.actions.common import (
    accept_grant,
    demand_rotation,
    must_own,
    session_topic,
    tell_boards,
    tell_everyone,
    telling_boards,
)
from sessions_app.actions.consents import switch_off
from sessions_app.models import LIVE, Presence, Session, Share
from shellboard.protocol.encoding import field

MAX_SHARES = 200
MAX_HANDOVERS = 100
_BATCH = 500


@transaction.atomic
def share_session(owner: User, session: Session, member: Membership, statement: str) -> None:
    may_type = field(_grant_to(owner, session, member, "share", statement), "may_type", bool)
    require(not may_type or member.role != Role.VIEWER, f"{member.user} is a viewer in this team, and cannot type.")
    require(not may_type or session.write_hash, "This session is read-only.")
    before = session.shares.filter(user=member.user).first()
    require(before or session.shares.count() < MAX_SHARES, f"A session can be shared with {MAX_SHARES} people at most.")
    session.shares.update_or_create(user=member.user, defaults={"may_type": may_type, "statement": statement})
    audit.record(owner, session.team, "session.shared", session, f"{member.user} may {'type' if may_type else 'view'}")
    if before and before.may_type and not may_type:
        demand_rotation(session)
    tell_everyone(session)


@transaction.atomic
def unshare_session(actor: User, share: Share) -> None:
    session = share.session
    if actor not in (session.owner, share.user):
        assert session.team
        must_run(actor, session.team)
    audit.record(actor, session.team, "session.unshared", session, f"with {share.user}")
    demand_rotation(session)
    share.delete()


@transaction.atomic
def hand_over_session(owner: User, session: Session, member: Membership, statement: str) -> None:
    _grant_to(owner, session, member, "handover", statement)
    require(member.role != Role.VIEWER, f"{member.user} is a viewer in this team, and cannot own a session.")
    require(len(session.handovers) < MAX_HANDOVERS, f"A session can be handed over {MAX_HANDOVERS} times at most.")
    session.handovers.append(statement)
    change_owner(owner, session, member.user)


def change_owner(actor: User, session: Session, owner: User) -> None:
    """Nothing that the last owner granted carries over."""
    audit.record(actor, session.team, "session.handed_over", session, f"{session.owner} to {owner}")
    for consent in session.consents.all():
        switch_off(actor, consent)
    demand_rotation(session)
    session.shares.all().delete()
    session.owner = owner
    session.save(update_fields=["owner", "handovers"])
    tell_boards(session)


@transaction.atomic
def rename_session(owner: User, session: Session, name: str) -> None:
    must_own(owner, session)
    audit.record(owner, session.team, "session.renamed", session, f"to {name}")
    session.name = name
    session.save(update_fields=["name"])
    tell_everyone(session)


@transaction.atomic
def remove_session(actor: User, session: Session) -> None:
    """From boards. One that is only offline comes back, unshared, if its machine does."""
    if actor != session.owner:
        assert session.team
        must_run(actor, session.team)
    require(session.presence != Presence.ONLINE, "A running session stays on the board. End it first.")
    forget_session(actor, session)


def clean_up(owner: User) -> None:
    """Remove all of their sessions that are over."""
    over = owner.sessions.exclude(presence__in=LIVE).only("name", "team", "owner")
    while True:
        with transaction.atomic():
            if not (batch := list(over.select_for_update()[:_BATCH])):
                return
            audit.record_each(owner, "session.removed", [(session.team_id, session) for session in batch])
            for session in batch:
                hints.send(session_topic(session.pk))
            with telling_boards(removed := over.filter(pk__in=[session.pk for session in batch])):
                removed.delete()


def forget_session(actor: audit.Actor, session: Session) -> None:
    audit.record(actor, session.team, "session.removed", session)
    tell_everyone(session)
    session.delete()


def _grant_to(owner: User, session: Session, member: Membership, purpose: str, statement: str) -> dict[str, object]:
    require(member.user != owner, "That is you.")
    take_turn(session.team_id)
    require(
        Membership.objects.filter(pk=member.pk, confirmed=True, role=member.role).exists(),
        f"{member.user} is not on the team's roster yet. An admin's browser adds them.",
    )
    return accept_grant(owner, session, purpose, statement, user=member.user.username, keys=vault_of(member.user).keys)
