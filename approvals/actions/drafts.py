"""A draft's life, as its machine reports it. The broker checks every signature again, and has the last word."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from accounts import audit, hints
from accounts.actions.subscriptions import notify
from accounts.errors import require
from accounts.models import Machine, Vault
from approvals.models import Draft, DraftKey, Run, State
from shellboard.protocol import ProtocolError
from shellboard.protocol.credentials import ACTIVE, MAX_RUNS
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import verify

MAX_PENDING = 100
LONGEST = timedelta(hours=24, minutes=10)  # a day, on a clock that may be a little ahead
_RUN_STATES = (*ACTIVE, "succeeded", "failed", "cancelled", "interrupted")


def time_of(milliseconds: int) -> datetime:
    now = timezone.now()
    require(
        now.timestamp() < milliseconds / 1000 < (now + LONGEST).timestamp(),
        "Its time is past, or over a day away. Check the clock.",
    )
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def _uuid(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise ProtocolError("an id is not a UUID") from None


def locked(draft: Draft) -> Draft:
    """All changes to one draft take turns."""
    return Draft.objects.select_for_update().get(pk=draft.pk)


def tell_readers(draft: Draft) -> None:
    for user_id in draft.keys.values_list("vault__user_id", flat=True):
        hints.send(hints.user_topic(user_id), "drafts")


def tell_everyone(draft: Draft) -> None:
    hints.send(hints.machine_topic(draft.machine_id), str(draft.pk))
    tell_readers(draft)


@transaction.atomic
def submit_draft(machine: Machine, statement: str, body: str, keys: dict[str, str]) -> None:
    fields = verify(machine.keys, "draft", statement, user=machine.user.username)
    draft_id, digests = _uuid(field(fields, "draft", str)), field(fields, "policies", list)
    require(not Draft.objects.filter(pk=draft_id).exists(), "That draft exists already.")
    require(
        machine.drafts.filter(state=State.PENDING).count() < MAX_PENDING,
        f"{MAX_PENDING} drafts are waiting, which is the limit.",
    )
    credentials = [each for each in machine.team.credentials.all() if each.policy.digest in digests]
    require(len(credentials) == len(digests), "A credential has just changed. Ask again.")
    draft = machine.drafts.create(
        id=draft_id, statement=statement, body=body, expires_at=time_of(field(fields, "expires_at", int))
    )
    draft.credentials.set(credentials)
    requester = machine.user.username
    deciders = (
        {name for each in credentials for name in each.policy.deciders(requester)} if credentials else {requester}
    )
    readers = machine.team.memberships.filter(user__username__in={requester, *deciders} & keys.keys())
    for vault in Vault.objects.filter(user__in=readers.values("user")).select_related("user"):
        DraftKey.objects.create(
            draft=draft, vault=vault, sealed=keys[vault.user.username], decides=vault.user.username in deciders
        )
        if vault.user.username in deciders:
            notify(vault.user_id, f"{requester} asks for approval", f"On {machine.name}", f"approvals/#{draft_id}")
    audit.record(machine, machine.team, "draft.submitted", draft, ", ".join(map(str, credentials)))
    tell_readers(draft)


@transaction.atomic
def close_draft(actor: audit.Actor, draft: Draft, state: State) -> None:
    """With no actor, its time is up."""
    draft = locked(draft)
    is_running = state == State.REVOKED and draft.state != state and draft.runs.filter(state__in=ACTIVE).exists()
    if draft.is_open or is_running:
        draft.state, draft.is_open = state, False
        draft.save(update_fields=["state", "is_open"])
        draft.releases.all().delete()
        audit.record(actor, draft.machine.team, f"draft.{state}", draft)
        tell_everyone(draft)


@transaction.atomic
def take_report(machine: Machine, draft: Draft, state: str, run: dict[str, str] | None) -> Draft:
    draft = locked(draft)
    if run:
        _record_run(machine, draft, **run)
    if state == State.APPROVED:
        draft.releases.all().delete()
    elif state != State.PENDING:
        close_draft(machine, draft, State.EXPIRED)
    if draft.expires_at <= timezone.now() and (draft.is_window or state == State.PENDING):
        close_draft(audit.CLOCK, draft, State.EXPIRED)
    return locked(draft)


def _record_run(machine: Machine, draft: Draft, statement: str, output: str) -> None:
    fields = verify(machine.keys, "run", statement, approval_id=str(draft.pk))
    run_id, state = _uuid(field(fields, "id", str)), field(fields, "state", str)
    before = Run.objects.filter(pk=run_id).defer("output").first()
    if before and (before.draft_id != draft.pk or before.state == state or before.state not in ACTIVE):
        return  # delivered twice, or overtaken
    require(state in _RUN_STATES and (before or draft.runs.count() < MAX_RUNS), "That run cannot be recorded.")
    (run := Run(id=run_id, draft=draft, state=state, statement=statement, output=output)).save()
    if not draft.is_window:
        Draft.objects.filter(pk=draft.pk).update(is_open=False)
    if not before or state not in ACTIVE:
        audit.record(machine, machine.team, "run.started" if state in ACTIVE else f"run.{state}", run, str(draft))
    tell_readers(draft)
