"""Credentials and fixed programs. Browsers sign and seal them; the server keeps its rows in step."""

from uuid import UUID

from django.db import transaction

from accounts import audit
from accounts.access import must_run, take_turn, vault_of
from accounts.actions.members import tell_team
from accounts.errors import permit, require
from accounts.models import Membership, Role, User, Vault
from approvals.access import holds
from approvals.actions.drafts import close_draft
from approvals.models import Credential, Draft, FixedProgram, Secret, State
from shellboard.protocol.credentials import Policy
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import verify
from shellboard.text import one_line

MAX_CREDENTIALS = 1000
MAX_APPROVERS = 50
MAX_PROGRAMS = 200


@transaction.atomic
def save_credential(
    mine: Membership, credential_id: UUID, statement: str, secrets: dict[str, str], *, rotated: bool
) -> None:
    take_turn(mine.team_id)
    user, team = mine.user, mine.team
    permit(mine.role != Role.VIEWER and mine.confirmed, "Only a member on the team's roster can keep credentials.")
    verify(
        vault_of(user).keys, "credential", statement, credential=str(credential_id), team=str(team.pk), by=user.username
    )
    policy, before = Policy.parse(statement), Credential.objects.filter(pk=credential_id).first()
    if before:
        permit(
            before.team == team and (holds(user, before) or not before.secrets.exists()),
            "Only its approvers can change it.",
        )
    require(policy.number == (before.policy.number + 1 if before else 1), "It has just changed. Look at it again.")
    require(
        before or team.credentials.count() < MAX_CREDENTIALS, f"A team keeps {MAX_CREDENTIALS} credentials at most."
    )
    require(policy.name and policy.name == one_line(policy.name), "A name has 1 to 80 visible characters.")
    require(
        not team.credentials.filter(name__iexact=policy.name).exclude(pk=credential_id),
        f"The name {policy.name} is taken.",
    )
    require(len(policy.approvers) <= MAX_APPROVERS, f"A credential has {MAX_APPROVERS} approvers at most.")
    require(policy.quorum <= len(policy.approvers), "More people must agree than there are approvers.")
    members = team.memberships.filter(confirmed=True, user__username__in=policy.approvers).exclude(role=Role.VIEWER)
    vaults = {
        vault.user.username: vault
        for vault in Vault.objects.filter(user__in=members.values("user")).select_related("user")
    }
    are_members = {name: vault.keys for name, vault in vaults.items()} == policy.approvers
    require(
        are_members and secrets.keys() == vaults.keys(), "Each approver must be a member on the roster, and no viewer."
    )
    is_known_to_others = bool(before and (before.needs_rotation or before.policy.approvers.keys() - vaults.keys()))
    credential = Credential(
        id=credential_id,
        team=team,
        name=policy.name,
        statement=statement,
        needs_rotation=is_known_to_others and not rotated,
    )
    credential.save()
    withdraw_drafts(user, credential)
    credential.secrets.all().delete()
    Secret.objects.bulk_create(
        Secret(credential=credential, vault=vaults[name], statement=secrets[name]) for name in vaults
    )
    action = "created" if not before else "rotated" if rotated else "changed"
    audit.record(user, team, f"credential.{action}", credential, f"{policy.quorum} of {', '.join(vaults)}")
    tell_team(team, "credentials")


@transaction.atomic
def delete_credential(actor: User, credential: Credential) -> None:
    if not holds(actor, credential):
        must_run(actor, credential.team)
    withdraw_drafts(actor, credential)
    audit.record(actor, credential.team, "credential.deleted", credential)
    tell_team(credential.team, "credentials")
    credential.delete()


def withdraw_drafts(actor: audit.Actor, credential: Credential) -> None:
    """They were made under a policy, or for a value, that no longer holds."""
    for draft in credential.drafts.filter(is_open=True):
        close_draft(actor, draft, State.EXPIRED if draft.state == State.PENDING else State.REVOKED)


@transaction.atomic
def save_program(user: User, draft: Draft, program_id: UUID, statement: str) -> None:
    """For the machine that made the draft."""
    machine = draft.machine
    permit(machine.user == user, "Only the machine's owner can save a fixed program for it.")
    fields = verify(
        vault_of(user).keys, "program", statement, program=str(program_id), machine=machine.pk, by=user.username
    )
    name = one_line(field(fields, "name", str))
    require(name and not machine.programs.filter(name__iexact=name), "That name is empty or taken.")
    require(not FixedProgram.objects.filter(pk=program_id), "That id is taken.")
    require(machine.programs.count() < MAX_PROGRAMS, f"A machine has {MAX_PROGRAMS} fixed programs at most.")
    machine.programs.create(id=program_id, author=user, name=name, statement=statement)
    audit.record(user, machine.team, "program.saved", name, f"for {machine}")
    tell_team(machine.team, "credentials")


@transaction.atomic
def delete_program(user: User, program: FixedProgram) -> None:
    if user != program.machine.user:
        must_run(user, program.machine.team)
    audit.record(user, program.machine.team, "program.deleted", program)
    tell_team(program.machine.team, "credentials")
    program.delete()
