"""Linking a machine, and revoking it."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts import audit, hints, signals
from accounts.access import link_request, machines_of, must_run, vault_of
from accounts.errors import permit, require
from accounts.models import LinkRequest, Machine, Membership, Role, User
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import verify
from shellboard.text import one_line

LINK_LIFETIME = timedelta(minutes=15)
MAX_MACHINES = 200


@transaction.atomic
def request_link(handle: str, token_hash: str, offer: str) -> LinkRequest:
    """The same machine may ask again, which gives it more time."""
    LinkRequest.objects.filter(pk=handle, token_hash=token_hash).delete()
    same = Q(pk=handle) | Q(token_hash=token_hash)
    taken = LinkRequest.objects.filter(same).exists() or Machine.objects.filter(same).exists()
    require(not taken, "That code is taken. Run `shellboard login` again.")
    expires_at = timezone.now() + LINK_LIFETIME
    return LinkRequest.objects.create(id=handle, token_hash=token_hash, offer=offer, expires_at=expires_at)


@transaction.atomic
def link_machine(mine: Membership, handle: str, certificate: str, answer: str) -> Machine:
    permit(mine.role != Role.VIEWER, f"You are a viewer in {mine.team}, and viewers cannot link machines.")
    require(mine.pin, f"Your vault does not know {mine.team} yet. Ask an admin to invite you again.")
    require(machines_of(mine.user).count() < MAX_MACHINES, f"You have {MAX_MACHINES} machines. Revoke one first.")
    request = link_request(handle)
    fields = verify(vault_of(mine.user).keys, "machine", certificate, machine=handle, team=str(mine.team_id))
    machine = Machine.objects.create(
        id=handle,
        name=one_line(field(fields, "name", str)) or "machine",
        team=mine.team,
        user=mine.user,
        token_hash=request.token_hash,
        certificate=certificate,
        answer=answer,
    )
    request.delete()
    audit.record(mine.user, mine.team, "machine.linked", machine)
    hints.send(hints.user_topic(mine.user_id), "machines")
    return machine


@transaction.atomic
def revoke_machine(actor: User | Machine, machine: Machine) -> None:
    if isinstance(actor, Machine):
        permit(actor == machine, "A machine can unlink only itself.")
    elif actor != machine.user:
        must_run(actor, machine.team)
    if Machine.objects.filter(pk=machine.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record(actor, machine.team, "machine.revoked", machine, f"of {machine.user}")
        signals.machine_revoked.send(Machine, actor=actor, machine=machine)
        hints.send(hints.user_topic(machine.user_id))
        hints.send(hints.machine_topic(machine.pk))
