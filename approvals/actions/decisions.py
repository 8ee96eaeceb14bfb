"""Approving, denying and revoking. Only a person's vault signs a decision."""

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.access import must_run, vault_of
from accounts.errors import permit, require
from accounts.models import User
from approvals.actions.drafts import close_draft, locked, tell_everyone, time_of
from approvals.models import Draft, State
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import claims, verify


@transaction.atomic
def decide(user: User, draft: Draft, statement: str, releases: dict[str, str]) -> None:
    draft, vault, asked = locked(draft), vault_of(user), claims(draft.statement)
    permit(draft.keys.filter(vault=vault, decides=True).exists(), "It is for others to decide.")
    about = {"draft": str(draft.pk), "digest": asked.get("digest"), "user": user.username}
    fields = verify(vault.keys, "decision", statement, **about)
    if draft.decisions.filter(statement=statement).exists():
        return  # delivered twice
    require(draft.state == State.PENDING, f"It is {draft.state} already.")
    require(draft.expires_at > timezone.now(), "It has expired.")
    require(not draft.decisions.filter(user=user.username).exists(), "You have decided it already.")
    approves, until = field(fields, "approves", bool), field(fields, "until", int)
    if until:
        time_of(until)
    draft.decisions.create(user=user.username, approves=approves, statement=statement)
    if not approves:
        close_draft(user, draft, State.DENIED)
        return
    approvals = {decision.user: claims(decision.statement)["until"] for decision in draft.decisions.all()}
    credentials, released = list(draft.credentials.all()), set(draft.releases.values_list("credential_id", flat=True))
    for credential in (each for each in credentials if each.pk not in released):
        policy = credential.policy
        if len(policy.deciders(asked["user"]).keys() & approvals.keys()) >= policy.quorum:
            require(policy.id in releases, "Someone else has just approved it too. Approve again, to complete it.")
            verify(vault.keys, "release", releases[policy.id], **about, credential=policy.id)
            released.add(draft.releases.create(credential=credential, statement=releases[policy.id]).credential_id)
    if len(released) == len(credentials):
        draft.state, draft.is_window = State.APPROVED, bool(asked.get("window") and min(approvals.values()))
        draft.expires_at = time_of(min(approvals.values())) if draft.is_window else draft.expires_at
        draft.save(update_fields=["state", "is_window", "expires_at"])
    audit.record(user, draft.machine.team, "draft.approved", draft, "for a time" if until else "once")
    tell_everyone(draft)


@transaction.atomic
def revoke(actor: User, draft: Draft) -> None:
    """Anyone who can read it may, and so may an admin. A run of it that is under way is cancelled."""
    if not draft.keys.filter(vault__user=actor).exists():
        must_run(actor, draft.machine.team)
    close_draft(actor, draft, State.REVOKED)
