"""Invitations: single-use, expiring, and carrying a secret that the server never sees."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.access import must_run, open_invitations, teammate, vault_of
from accounts.actions.members import tell_team, void_invitation
from accounts.actions.teams import check_pin
from accounts.errors import RefusedError, permit, require
from accounts.models import Invitation, Membership, Role, User
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import verify

LIFETIME = timedelta(days=7)
MAX_OPEN = 500
UNUSABLE = "This link has been used, has expired or was withdrawn. Ask for a new one."


@transaction.atomic
def invite(mine: Membership, statement: str, offer: str, note: str) -> Invitation:
    permit(mine.administers, "Only an admin of the team can invite.")
    require(mine.confirmed, "Your own key is not on the team's roster yet.")
    require(mine.team.invitations.count() < MAX_OPEN, f"{MAX_OPEN} invitations are open, which is the limit.")
    fields = verify(vault_of(mine.user).keys, "invitation", statement, team=str(mine.team_id))
    invitation_id, role = field(fields, "invitation", str), field(fields, "role", str)
    require(len(invitation_id) == 64 and not Invitation.objects.filter(pk=invitation_id).exists(), "Its id is taken.")
    # One that names a user is for a member whose vault is new, and keeps their role.
    member = teammate(mine, field(fields, "user", str)) if fields.get("user") else None
    require(role == member.role if member else role in Role.values and role != Role.OWNER, "That role cannot be given.")
    invitation = mine.team.invitations.create(
        id=invitation_id,
        role=role,
        note=note,
        invited_by=mine.user,
        claimed_by=member.user if member else None,
        statement=statement,
        offer=offer,
        expires_at=timezone.now() + LIFETIME,
    )
    audit.record(mine.user, mine.team, "invitation.created", invitation, f"as {role}")
    tell_team(mine.team)
    return invitation


@transaction.atomic
def accept_invitation(user: User, handle: str, answer: str, pin: str) -> Membership:
    if not (invitation := open_invitations(handle, user).first()):
        raise RefusedError(UNUSABLE)
    check_pin(user, invitation.team, pin)
    mine, _ = Membership.objects.get_or_create(team=invitation.team, user=user, defaults={"role": invitation.role})
    require(not mine.confirmed, f"You are already in {invitation.team}. Pass this link on to whom it was meant for.")
    require(mine.role == invitation.role, f"You are {mine.role} here. Ask an admin to use Invite again on your name.")
    require(open_invitations(handle, user).update(claimed_by=user, answer=answer) == 1, UNUSABLE)
    mine.pin = pin
    mine.save(update_fields=["pin"])
    audit.record(user, mine.team, "member.joined", user, f"as {mine.role}, invited by {invitation.invited_by}")
    tell_team(mine.team)
    return mine


@transaction.atomic
def withdraw_invitation(actor: User, invitation: Invitation) -> None:
    must_run(actor, invitation.team)
    void_invitation(actor, invitation)
