"""Taking rights away from a member. That needs no signature, so it works from the admin site too."""

from django.db import transaction

from accounts import audit, hints, signals
from accounts.access import must_run
from accounts.actions.machines import revoke_machine
from accounts.errors import require
from accounts.models import Membership, Role, Team, User


def tell_team(team: Team) -> None:
    for user_id in team.memberships.values_list("user_id", flat=True):
        hints.send(hints.user_topic(user_id), "teams")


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
    for machine in member.team.machines.filter(user=member.user, revoked_at=None):
        revoke_machine(actor, machine)
    member.team.invitations.filter(invited_by=member.user).delete()
    signals.member_restricted.send(Membership, actor=actor, team=member.team, user=member.user, may_view=may_view)
