"""What hosts report."""

from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts import audit, hints
from accounts.access import machine_with_token, take_turn
from accounts.models import Machine, Vault
from sessions_app.actions.common import host_topic, tell_boards
from sessions_app.actions.consents import set_from_machine
from sessions_app.actions.envelopes import wipe_envelope
from sessions_app.models import LIVE, Consent, KeyGrant, Presence, Session
from shellboard.protocol.consents import CONSENTS
from shellboard.protocol.keys import session_id_of
from shellboard.protocol.packets import Goodbye, HostHello, Reason, Status
from shellboard.text import one_line

MAX_LIVE_SESSIONS = 10_000
MAX_LIVE_ON_MACHINE = 2000  # so that one member cannot use up the team's
_SEEN_EVERY = timedelta(seconds=30)


class Standing(NamedTuple):
    """What a host must hear of, even if its hint was lost."""

    must_rotate: bool  # before anyone else is let in
    consents: frozenset[str]


def admit_machine(token: str) -> Machine | None:
    if not token and not settings.ALLOW_UNLINKED:
        raise Goodbye(
            Reason.REFUSED,
            "It takes only linked machines: run `shellboard login`. Or its operator can set SHELLBOARD_ALLOW_UNLINKED.",
        )
    if token and not (machine := machine_with_token(token)):
        raise Goodbye(Reason.REFUSED, "This machine was revoked. Run `shellboard login`, or `shellboard logout`.")
    return machine if token else None


@transaction.atomic
def register_session(session_id: str, hello: HostHello, connection: str = "") -> Session:
    if session_id_of(hello.token) != session_id:
        raise Goodbye(Reason.REFUSED, "That token does not belong to this session.")
    machine = admit_machine(hello.machine_token)
    session = Session.objects.select_for_update().filter(pk=session_id).first()
    if session and session.machine != machine:  # its machine has signed in or out since
        tell_boards(session)
        session.delete()
        session = None
    session = session or _create(session_id, hello, machine)
    if hello.access.view_hash and (hello.access, hello.epoch) != (session.access, session.epoch):
        session.view_hash, session.write_hash = hello.access.view_hash, hello.access.write_hash
        session.rotation_pending &= hello.epoch <= session.epoch
        session.epoch = hello.epoch
        session.save(update_fields=["view_hash", "write_hash", "epoch", "rotation_pending"])
        session.grants.all().delete()
        wipe_envelope(session)
        if machine and session.epoch:
            audit.record(machine, machine.team, "session.keys_rotated", session)
        tell_boards(session)
    connection = connection if hello.access.view_hash else ""  # with only an outcome to report, it gets no room
    Session.objects.filter(pk=session_id).update(connection=connection)
    record_status(session_id, hello.status, connection)
    hints.send(host_topic(session_id), connection)
    return session


@transaction.atomic
def record_status(session_id: str, status: Status, connection: str) -> None:
    """An outcome is final, and a socket that was replaced has no say."""
    live = Session.objects.filter(pk=session_id, presence__in=LIVE, connection=connection)
    now = timezone.now()
    if live.update(presence=status.presence, exit_code=status.exit_code, changed_at=now, seen_at=now):
        session = Session.objects.select_related("machine__user", "team").get(pk=session_id)
        tell_boards(session)
        if session.machine and status.presence not in LIVE:
            audit.record(session.machine, session.team, f"session.{status.presence}", session)


@transaction.atomic
def synchronise(
    machine: Machine,
    session: Session,
    epoch: int,
    counter: int,
    grants: dict[str, str],
    consents: dict[str, bool],
    serials: dict[str, int],
    challenges: dict[str, str],
) -> None:
    """Keep the keys that the host sealed for people, and the consents that were set on it."""
    take_turn(session.team_id)
    Session.objects.filter(pk=session.pk, counter__lt=counter).update(counter=counter)
    for kind in CONSENTS.keys() & challenges.keys():
        if session.consents.filter(kind=kind).exclude(challenge=challenges[kind]).update(challenge=challenges[kind]):
            tell_boards(session)
    for kind, granted in consents.items():
        set_from_machine(machine, session.consents.get(kind=kind), serials.get(kind, 1), granted=granted)
    if grants and Session.objects.filter(pk=session.pk, epoch=epoch, rotation_pending=False).exists():
        entitled = [session.owner_id, *session.shares.values_list("user_id", flat=True)]
        vaults = Vault.objects.filter(user__in=entitled, user__username__in=grants).select_related("user")
        session.grants.all().delete()
        KeyGrant.objects.bulk_create(
            KeyGrant(session=session, vault=vault, statement=grants[vault.user.username]) for vault in vaults
        )
        tell_boards(session)


@transaction.atomic
def record_departure(session_id: str, connection: str) -> None:
    record_status(session_id, Status(Presence.OFFLINE), connection)
    Session.objects.filter(pk=session_id, connection=connection).update(connection="")


def check_again(session_id: str, machine_token: str, connection: str = "") -> Standing:
    if machine_token:
        admit_machine(machine_token)
    if not (session := Session.objects.filter(pk=session_id).first()):
        raise Goodbye(Reason.UNKNOWN_SESSION, "The session was removed.")
    if session.connection != connection:
        raise Goodbye(Reason.HOST_LEFT, "It has connected elsewhere.")
    if session.presence == Presence.OFFLINE:  # it was taken for lost
        record_status(session_id, Status(Presence.ONLINE), connection)
    elif timezone.now() - session.seen_at > _SEEN_EVERY:
        Session.objects.filter(pk=session_id).update(seen_at=timezone.now())
    return standing_of(session)


def standing_of(session: Session) -> Standing:
    granted = session.consents.filter(granted=True).values_list("kind", flat=True) if session.machine_id else ()
    return Standing(session.rotation_pending, frozenset(granted))


def mark_all_offline() -> None:
    """On starting: hosts that are still there will reconnect."""
    Session.objects.filter(presence=Presence.ONLINE).update(presence=Presence.OFFLINE, changed_at=timezone.now())


def _create(session_id: str, hello: HostHello, machine: Machine | None) -> Session:
    session = Session(id=session_id, name=one_line(hello.name), presence=Presence.OFFLINE, changed_at=timezone.now())
    if hello.was_shared:  # it was removed from the board, and its shares with it
        session.rotation_pending, session.epoch = True, hello.epoch
    if machine and machine.team.sessions.filter(presence__in=LIVE).count() >= MAX_LIVE_SESSIONS:
        raise Goodbye(Reason.REFUSED, f"Its team has {MAX_LIVE_SESSIONS} live sessions, which is the limit.")
    if machine and machine.sessions.filter(presence__in=LIVE).count() >= MAX_LIVE_ON_MACHINE:
        raise Goodbye(Reason.REFUSED, f"This machine has {MAX_LIVE_ON_MACHINE} live sessions, which is the limit.")
    if machine:
        session.machine, session.team, session.owner = machine, machine.team, machine.user
    session.save(force_insert=True)
    if machine:
        Consent.objects.bulk_create(Consent(session=session, kind=kind) for kind in CONSENTS)
        audit.record(machine, machine.team, "session.started", session)
    return session
