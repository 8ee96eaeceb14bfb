"""Writing the audit log."""

from collections.abc import Iterable
from uuid import UUID

from accounts.models import AuditEvent, Machine, Team, User

Actor = User | Machine
CLOCK = User(username="(the clock)")
OPERATOR = User(username="(the server's command line)")


def name_of(actor: Actor) -> str:
    return f"{actor.user} (machine {actor.name})" if isinstance(actor, Machine) else actor.username


def record(actor: Actor, team: Team | None, action: str, target: object = "", detail: str = "") -> None:
    record_each(actor, action, [(team.pk if team else None, target)], detail)


def record_each(actor: Actor, action: str, targets: Iterable[tuple[UUID | None, object]], detail: str = "") -> None:
    """Each target comes with its team's id."""
    AuditEvent.objects.bulk_create(
        AuditEvent(team_id=team, actor=name_of(actor), action=action, target=str(target)[:250], detail=detail[:250])
        for team, target in targets
    )


def record_for_account(actor: User, action: str, detail: str = "", *, user: User | None = None) -> None:
    """What happens to an account concerns each of its teams."""
    user = user or actor
    teams: list[Team | None] = [*Team.objects.filter(memberships__user=user)]
    for team in teams or [None]:
        record(actor, team, action, user, detail)
