"""Consents. Only an owner grants one; the owner, the machine or an admin revokes it."""

from django.db import transaction

from accounts import audit
from accounts.access import must_run
from accounts.errors import require
from accounts.models import Machine, Team, User
from sessions_app.actions.common import accept_grant, tell_boards, tell_everyone
from sessions_app.actions.envelopes import wipe_envelope
from sessions_app.models import LIVE, Consent


@transaction.atomic
def grant_consent(owner: User, consent: Consent, statement: str) -> None:
    accept_grant(owner, consent.session, "consent", statement, kind=consent.kind)
    require(not _is_forbidden(consent), f"{consent.session.team} forbids this. Ask one of its admins.")
    _set(owner, consent, granted=True, statement=statement)


@transaction.atomic
def revoke_consent(actor: User, consent: Consent) -> None:
    """It also answers a request with no."""
    if actor != consent.session.owner:
        must_run(actor, _team_of(consent))
    switch_off(actor, consent)


@transaction.atomic
def ask_for_consent(admin: User, consent: Consent) -> None:
    session = consent.session
    must_run(admin, _team_of(consent))
    require(not consent.granted, "Some were already granted.")
    require(not _is_forbidden(consent), "Some are forbidden by the team's policy.")
    require(session.presence in LIVE, "Some sessions are over.")
    consent.asked_by = admin.username
    consent.save(update_fields=["asked_by"])
    audit.record(admin, session.team, "consent.requested", session, consent.kind)
    tell_boards(session)


def set_from_machine(machine: Machine, consent: Consent, serial: int, *, granted: bool) -> None:
    """A report may come again because its answer was lost. It must not undo a revocation made in between."""
    is_new = Consent.objects.filter(pk=consent.pk, serial__lt=serial).update(serial=serial)
    if not granted:
        switch_off(machine, consent)
    elif is_new and not consent.granted and not _is_forbidden(consent) and consent.session.owner_id == machine.user_id:
        _set(machine, consent, granted=True)


def switch_off(actor: audit.Actor, consent: Consent) -> None:
    if consent.granted or consent.asked_by:
        _set(actor, consent, granted=False)


def _set(actor: audit.Actor, consent: Consent, *, granted: bool, statement: str = "") -> None:
    verb = "granted" if granted else "revoked" if consent.granted else "declined"
    consent.granted, consent.statement, consent.asked_by = granted, statement, ""
    consent.save(update_fields=["granted", "statement", "asked_by", "changed_at"])
    if not granted:
        consent.entries.all().delete()
        if consent.kind == "summaries":
            wipe_envelope(consent.session)
    audit.record(actor, consent.session.team, f"consent.{verb}", consent.session, consent.kind)
    tell_everyone(consent.session)


def _team_of(consent: Consent) -> Team:
    assert consent.session.team  # only a linked machine's sessions have consents
    return consent.session.team


def _is_forbidden(consent: Consent) -> bool:
    _team_of(consent).refresh_from_db()  # it may have changed before this action had its turn
    return consent.kind in _team_of(consent).forbidden
