"""What the server knows of a session. None of it is content."""

from django.db import models
from django.utils import timezone

from accounts.models import Machine, Team, User, Vault
from shellboard.protocol.consents import CONSENTS
from shellboard.protocol.packets import Access
from shellboard.text import MAX_NAME_LENGTH


class Presence(models.TextChoices):
    ONLINE = "online"
    OFFLINE = "offline"
    ENDED = "ended"
    INTERRUPTED = "interrupted"


LIVE = (Presence.ONLINE, Presence.OFFLINE)


class Session(models.Model):
    id = models.CharField(primary_key=True, max_length=20, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    presence = models.CharField(max_length=12, choices=Presence.choices)
    exit_code = models.PositiveSmallIntegerField(null=True, blank=True)
    view_hash = models.CharField(max_length=64, editable=False)
    write_hash = models.CharField(max_length=64, blank=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    changed_at = models.DateTimeField(help_text="When its presence last changed.")
    # An unlinked machine's session has no machine, team or owner.
    machine = models.ForeignKey(Machine, models.CASCADE, null=True, related_name="sessions")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="sessions")
    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="sessions")
    handovers = models.JSONField(default=list, help_text="Each signed by the owner before.")
    counter = models.BigIntegerField(default=0, help_text="The next signed grant must count higher.")
    generation = models.PositiveIntegerField(default=0, help_text="It rises when the envelope is wiped.")
    connection = models.CharField(max_length=40, blank=True, help_text="Its host's latest socket, as NODE.NUMBER.")
    seen_at = models.DateTimeField(default=timezone.now, help_text="When a node last had its host's socket.")
    epoch = models.PositiveIntegerField(default=0)
    rotation_pending = models.BooleanField(default=False, help_text="Nobody is let in until the host has new keys.")

    class Meta:
        indexes = [models.Index(fields=["presence", "seen_at"])]

    def __str__(self) -> str:
        return f"{self.name} ({self.id[:8]})"

    @property
    def access(self) -> Access:
        return Access(self.view_hash, self.write_hash)

    @property
    def writable(self) -> bool:
        return bool(self.write_hash)


class Share(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="shares")
    user = models.ForeignKey(User, models.CASCADE, related_name="shares")
    may_type = models.BooleanField()
    statement = models.TextField(help_text="Signed by the owner.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "user"], name="one_share")]

    def __str__(self) -> str:
        return f"{self.session} with {self.user}"


class KeyGrant(models.Model):
    """A session's keys, sealed to a vault by its machine."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="grants")
    vault = models.ForeignKey(Vault, models.CASCADE, related_name="+")
    statement = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "vault"], name="one_key_grant")]

    def __str__(self) -> str:
        return f"keys of {self.session}"


class Consent(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="consents")
    kind = models.CharField(max_length=20, choices=CONSENTS)
    granted = models.BooleanField(default=False)
    statement = models.TextField(blank=True, help_text="Signed by the owner. None for a grant made on the machine.")
    serial = models.PositiveIntegerField(default=0, help_text="Of the last change that was made on the machine.")
    challenge = models.CharField(max_length=32, blank=True, help_text="From the machine's last no. A grant quotes it.")
    asked_by = models.CharField(max_length=150, blank=True)
    changed_at = models.DateTimeField("changed", auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "kind"], name="one_consent_per_kind")]

    def __str__(self) -> str:
        return f"{self.kind} for {self.session}"


class Envelope(models.Model):
    """A session's card, sealed to its owner's vault and signed by its machine."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="envelope")
    vault = models.ForeignKey(Vault, models.CASCADE, related_name="+")
    statement = models.TextField()
    at = models.BigIntegerField(help_text="The machine's time in milliseconds, which is also its counter.")

    def __str__(self) -> str:
        return f"envelope of {self.session}"


class BriefingEntry(models.Model):
    """One session's part in a day that is over. It lasts only as long as the consent."""

    consent = models.ForeignKey(Consent, models.CASCADE, related_name="entries")
    day = models.DateField()
    minutes = models.PositiveSmallIntegerField()
    outcome = models.CharField(max_length=20)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["consent", "day"], name="one_briefing_entry_per_day")]

    def __str__(self) -> str:
        return f"{self.consent.session} on {self.day}"
