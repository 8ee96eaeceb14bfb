"""Teams and their rosters. Browsers sign every entry; the server checks it and keeps its own rows in step."""

from typing import Any
from uuid import UUID

from django.db import transaction

from accounts import audit, signals
from accounts.access import must_run, vault_of
from accounts.actions.members import tell_team, withdraw_access, withdraw_invitations_of
from accounts.errors import RefusedError, permit, require
from accounts.models import ADMINISTERING, AuditEvent, Membership, Role, Team, User, Vault
from shellboard.protocol.identity import claims, verify
from shellboard.protocol.roster import Roster

MAX_TEAMS_OWNED = 50


@transaction.atomic
def create_team(user: User, team_id: UUID, name: str, entry: str, pin: str) -> Membership:
    owned = user.memberships.filter(role=Role.OWNER).count()
    require(owned < MAX_TEAMS_OWNED, f"You own {MAX_TEAMS_OWNED} teams, which is the limit.")
    # A deleted team's id stays taken, or its audit log would pass to the new one.
    was_used = AuditEvent.objects.filter(team_id=team_id).exists()
    require(not was_used, "That team id is taken.")
    team = Team.objects.create(id=team_id, name=name)
    mine = Membership.objects.create(team=team, user=user, role=Role.OWNER)
    _found(mine, entry, pin)
    audit.record(user, team, "team.created", team)
    return mine


@transaction.atomic
def restart_roster(mine: Membership, entry: str, pin: str) -> None:
    """For an owner who lost their vault. Everyone else must be invited again, to pin the new root."""
    permit(mine.role == Role.OWNER, "Only the team's owner can start its roster again.")
    require(not mine.confirmed, "You are on the roster, so it needs no new start.")
    for member in mine.team.memberships.select_related("team", "user"):
        withdraw_access(mine.user, member)
    mine.team.memberships.update(pin="", confirmed=False)
    mine.team.entries.all().delete()
    _found(mine, entry, pin)
    audit.record(mine.user, mine.team, "roster.restarted", mine.team)


@transaction.atomic
def append_to_roster(mine: Membership, entry: str) -> None:
    permit(mine.administers, "Only an admin of the team can change its roster.")
    must_run(mine.user, mine.team)
    team, roster = mine.team, mine.team.roster()
    require(claims(entry).get("number") == roster.length + 1, "The roster has just changed. Try again.")
    fields = roster.append(entry)
    permit(fields["by"] == mine.user.username, "That entry was signed by someone else.")
    member = team.memberships.select_related("team", "user").filter(user__username=fields["user"]).first()
    if fields.get("role") is None:
        require(not (member and member.confirmed), "Remove the member first.")
        audit.record(mine.user, team, "roster.key_removed", fields["user"])
    elif not member or not Vault.objects.filter(user=member.user, keys=fields["keys"]).exists():
        raise RefusedError("That entry does not name a member's keys.")
    elif member.confirmed:
        _change_role(mine, member, fields["role"])
    else:
        _confirm(mine.user, member, fields)
    team.entries.create(number=roster.length, statement=entry)
    tell_team(team)


@transaction.atomic
def change_policy(actor: User, team: Team, changed: list[str]) -> None:
    must_run(actor, team)
    team.save(update_fields=changed)
    audit.record(actor, team, "policy.changed", team, ", ".join(f"{name}={getattr(team, name)}" for name in changed))
    signals.policy_changed.send(Team, actor=actor, team=team)
    tell_team(team)


def check_pin(user: User, team: Team, pin: str) -> None:
    verify(vault_of(user).keys, "team", pin, team=str(team.id), root=team.root)


def _found(mine: Membership, entry: str, pin: str) -> None:
    team = mine.team
    team.root = vault_of(mine.user).keys
    founder = Roster(str(team.id), team.root).append(entry)["user"]
    require(founder == mine.user.username, "A roster must start with your own name.")
    check_pin(mine.user, team, pin)
    team.save(update_fields=["root"])
    team.entries.create(number=1, statement=entry)
    mine.pin, mine.confirmed = pin, True
    mine.save(update_fields=["pin", "confirmed"])
    tell_team(team)


def _confirm(actor: User, member: Membership, fields: dict[str, Any]) -> None:
    answered = member.team.invitations.filter(pk=str(fields.get("invitation")), claimed_by=member.user)
    require(answered.exclude(answer="").delete()[0], "That entry names no accepted invitation.")
    require(fields["role"] == member.role, "That entry names another role than the member has.")
    member.confirmed = True
    member.save(update_fields=["confirmed"])
    audit.record(actor, member.team, "roster.key_added", member.user)


def _change_role(mine: Membership, member: Membership, role: str) -> None:
    require(member.role != Role.OWNER, "The owner's role changes only by handing the team over.")
    if role == Role.OWNER:
        permit(mine.role == Role.OWNER, "Only the team's owner can hand it over.")
        mine.role = Role.ADMIN
        mine.save(update_fields=["role"])
    if role == Role.VIEWER:
        withdraw_access(mine.user, member, may_view=True)
    elif role not in ADMINISTERING:
        withdraw_invitations_of(mine.user, member)
    action = "team.handed_over" if role == Role.OWNER else "member.role_changed"
    audit.record(mine.user, member.team, action, member.user, f"{member.role} to {role}")
    member.role = role
    member.save(update_fields=["role"])
