"""Users, their vaults, teams, machines and the audit log."""

import uuid

from django.contrib.auth.models import AbstractUser
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from shellboard.protocol.consents import CONSENTS
from shellboard.protocol.identity import claims
from shellboard.protocol.roster import Roster
from shellboard.text import MAX_NAME_LENGTH

KEYS_LENGTH = 174  # two P-256 points in base64url
HANDLE_PATTERN = "[0-9a-f]{32}"


class User(AbstractUser):
    """Rosters name people by user name, so it never changes."""


class SetupToken(models.Model):
    """Whoever shows it becomes the server's operator."""

    token_hash = models.CharField(primary_key=True, max_length=64)

    def __str__(self) -> str:
        return "set-up token"


class Vault(models.Model):
    user = models.OneToOneField(User, models.CASCADE, related_name="vault")
    keys = models.CharField(max_length=KEYS_LENGTH)
    wraps = models.TextField(help_text="The private keys, wrapped in the browser, in a statement that they sign.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"vault of {self.user}"


class PushSubscription(models.Model):
    """A browser that is told when its person is needed."""

    vault = models.ForeignKey(Vault, models.CASCADE, related_name="subscriptions")
    endpoint = models.URLField(max_length=1000, unique=True)
    p256dh = models.CharField(max_length=100)
    auth = models.CharField(max_length=30)
    statement = models.TextField(help_text="Signed by the vault. Without it, hosts do not say when a person is needed.")

    def __str__(self) -> str:
        return f"push subscription {self.pk}"


class Role(models.TextChoices):
    OWNER = "owner"
    ADMIN = "admin"
    MEMBER = "member"
    VIEWER = "viewer"


ADMINISTERING = (Role.OWNER, Role.ADMIN)


class Team(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    root = models.CharField(max_length=KEYS_LENGTH, editable=False)
    forbid_summaries = models.BooleanField(default=False)
    forbid_daily_briefing = models.BooleanField(default=False)
    forbid_agent_access = models.BooleanField(default=False)
    retention_hours = models.PositiveSmallIntegerField(
        default=24,
        validators=[MinValueValidator(1), MaxValueValidator(30 * 24)],
        help_text="How long cards and the records of runs are kept after they end, or their machine was last seen.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "team policy"
        verbose_name_plural = "team policies"

    def __str__(self) -> str:
        return self.name

    @property
    def forbidden(self) -> list[str]:
        return [kind for kind in CONSENTS if getattr(self, f"forbid_{kind}")]

    def roster_entries(self, after: int = 0) -> list[str]:
        return list(self.entries.filter(number__gt=after).order_by("number").values_list("statement", flat=True))

    def roster(self) -> Roster:
        return Roster(str(self.id), self.root, self.roster_entries())


class RosterEntry(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="entries")
    number = models.PositiveIntegerField()
    statement = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "number"], name="one_roster_entry_per_number")]

    def __str__(self) -> str:
        return f"roster entry {self.number}"


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=8, choices=Role.choices)
    pin = models.TextField(blank=True, help_text="The team's root, signed by this member's vault.")
    confirmed = models.BooleanField("on the roster", default=False)
    joined_at = models.DateTimeField("joined", auto_now_add=True)

    class Meta:
        verbose_name = "member"
        constraints = [
            models.UniqueConstraint(fields=["team", "user"], name="one_membership"),
            models.UniqueConstraint(fields=["team"], condition=models.Q(role="owner"), name="one_owner"),
        ]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"

    @property
    def administers(self) -> bool:
        """An admin counts only once another has vouched for them."""
        return self.role == Role.OWNER or (self.role == Role.ADMIN and self.confirmed)


class Invitation(models.Model):
    id = models.CharField(primary_key=True, max_length=64, help_text="The hash of the handle that its link gives.")
    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=8, choices=Role.choices)
    note = models.CharField("for", max_length=MAX_NAME_LENGTH, blank=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    statement = models.TextField(help_text="Signed by the inviter; holds the link's secret, sealed to the admins.")
    offer = models.TextField(help_text="The team's root, locked with the link's secret.")
    claimed_by = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    answer = models.TextField(blank=True, help_text="The newcomer's keys, locked with the link's secret.")
    created_at = models.DateTimeField("created", auto_now_add=True)
    expires_at = models.DateTimeField("expires")

    def __str__(self) -> str:
        return f"invitation for {self.note or 'someone'}"


class LinkRequest(models.Model):
    """A machine that ran `login` and waits for someone's browser."""

    id = models.CharField(primary_key=True, max_length=32)
    token_hash = models.CharField(max_length=64, unique=True)
    offer = models.TextField(help_text="The machine's name and keys, locked with the link's secret.")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"link request {self.id[:8]}"


class Machine(models.Model):
    id = models.CharField(primary_key=True, max_length=32, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    team = models.ForeignKey(Team, models.CASCADE, related_name="machines")
    user = models.ForeignKey(User, models.CASCADE, related_name="machines")
    token_hash = models.CharField(max_length=64, unique=True, editable=False)
    certificate = models.TextField(help_text="The machine's keys, signed by its user's vault.")
    answer = models.TextField(help_text="The vault's keys and the team's root, locked with the link's secret.")
    linked_at = models.DateTimeField("linked", auto_now_add=True)
    last_seen = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField("revoked", null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def keys(self) -> str:
        return str(claims(self.certificate).get("keys"))


class AuditEvent(models.Model):
    """Append-only, by database triggers. It holds names, so that it outlives what it tells of."""

    at = models.DateTimeField("time", default=timezone.now)
    team = models.ForeignKey(Team, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    actor = models.CharField(max_length=250)
    action = models.CharField(max_length=40)
    target = models.CharField(max_length=250, blank=True)
    detail = models.CharField(max_length=250, blank=True)

    class Meta:
        verbose_name_plural = "audit log"
        indexes = [models.Index(fields=["team", "-id"]), models.Index(fields=["team", "action"])]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.target}"
