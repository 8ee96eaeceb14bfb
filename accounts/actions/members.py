"""Taking rights away from a member. That needs no signature, so it works from the admin site too."""

from django.db import transaction

from accounts import audit, hints, signals
from accounts.access import must_run, take_turn
from accounts.actions.machines import revoke_machine
from accounts.errors import require
from accounts.models import Invitation, Membership, Role, Team, User
from shellboard.protocol.identity import claims


def tell_team(team: Team, subject: str = "teams") -> None:
    for user_id in team.memberships.values_list("user_id", flat=True):
        hints.send(hints.user_topic(user_id), subject)


@transaction.atomic
def remove_member(actor: User, member: Membership) -> None:
    if actor != member.user:
        must_run(actor, member.team)
    require(member.role != Role.OWNER, f"{member.user} owns {member.team}, and must hand it over first.")
    audit.record(actor, member.team, "member.left" if actor == member.user else "member.removed", member.user)
    drop_member(actor, member)


def drop_member(actor: User, member: Membership) -> None:
    withdraw_access(actor, member)
    signals.member_removed.send(Membership, actor=actor, team=member.team, user=member.user)
    member.team.invitations.filter(claimed_by=member.user).delete()
    tell_team(member.team)
    hints.send(hints.user_topic(member.user_id))
    member.delete()


def withdraw_access(actor: User, member: Membership, *, may_view: bool = False) -> None:
    """Their machines, their invitations, and what was shared with them."""
    take_turn(member.team_id)
    for machine in member.team.machines.filter(user=member.user, revoked_at=None):
        revoke_machine(actor, machine)
    withdraw_invitations_of(actor, member)
    signals.member_restricted.send(Membership, actor=actor, team=member.team, user=member.user, may_view=may_view)


def withdraw_invitations_of(actor: User, inviter: Membership) -> None:
    for invitation in inviter.team.invitations.filter(invited_by=inviter.user):
        void_invitation(actor, invitation)


def void_invitation(actor: User, invitation: Invitation) -> None:
    """Whoever came in by it, and is not on the roster yet, goes with it."""
    team, is_for_a_member = invitation.team, claims(invitation.statement).get("user")
    audit.record(actor, team, "invitation.withdrawn", invitation)
    waiting = team.memberships.filter(user=invitation.claimed_by, confirmed=False) if invitation.answer else None
    invitation.delete()
    tell_team(team)
    if waiting and (is_for_a_member or waiting[0].role == Role.OWNER):
        waiting.update(pin="")
    elif waiting:
        audit.record(actor, team, "member.removed", waiting[0].user)
        drop_member(actor, waiting[0])
