"""What changes to accounts mean for credentials and drafts."""

from typing import Any

from accounts import audit, signals
from accounts.actions.members import tell_team
from accounts.models import Machine, Team, User
from approvals.actions.credentials import withdraw_drafts
from approvals.actions.drafts import close_draft
from approvals.models import DraftKey, State


def _machine_revoked(actor: audit.Actor, machine: Machine, **_: Any) -> None:
    for draft in machine.drafts.filter(is_open=True):
        close_draft(actor, draft, State.REVOKED)
    machine.programs.all().delete()


def _member_restricted(actor: User, team: Team, user: User, **_: Any) -> None:
    for credential in team.credentials.filter(secrets__vault__user=user):
        withdraw_drafts(actor, credential)
        credential.secrets.filter(vault__user=user).delete()
        credential.needs_rotation = True
        credential.save()
        audit.record(actor, team, "credential.approver_lost", credential, str(user))
        tell_team(team, "credentials")
    DraftKey.objects.filter(draft__machine__team=team, vault__user=user).delete()


def connect() -> None:
    signals.machine_revoked.connect(_machine_revoked)
    signals.member_restricted.connect(_member_restricted)
