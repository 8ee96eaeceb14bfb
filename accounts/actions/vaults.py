"""A vault's life. The server keeps only public keys, and private ones that it cannot unwrap."""

from django.db import transaction

from accounts import audit, hints
from accounts.access import vault_of
from accounts.actions.members import tell_team, withdraw_access
from accounts.errors import require
from accounts.models import Invitation, User, Vault
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import claims, verify


@transaction.atomic
def create_vault(user: User, keys: str, wraps: str) -> Vault:
    require(not Vault.objects.filter(user=user).exists(), "You already have a vault. Reload this page.")
    verify(keys, "vault", wraps, user=user.username, number=1)
    audit.record_for_account(user, "vault.created")
    return Vault.objects.create(user=user, keys=keys, wraps=wraps)


@transaction.atomic
def rewrap_vault(user: User, wraps: str) -> Vault:
    """The vault signs its own wraps, so a stolen sign-in cannot replace them."""
    vault = vault_of(user)
    number = field(verify(vault.keys, "vault", wraps, user=user.username), "number", int)
    require(number == claims(vault.wraps)["number"] + 1, "Your vault was changed elsewhere. Reload this page.")
    vault.wraps = wraps
    vault.save(update_fields=["wraps"])
    audit.record_for_account(user, "vault.changed")
    return vault


@transaction.atomic
def reset_vault(user: User) -> None:
    vault = vault_of(user)
    for mine in user.memberships.select_related("team"):
        withdraw_access(user, mine)
        tell_team(mine.team)
    user.memberships.update(pin="", confirmed=False)
    Invitation.objects.filter(claimed_by=user).exclude(answer="").delete()
    vault.delete()
    audit.record_for_account(user, "vault.reset")
    hints.send(hints.user_topic(user.pk))
