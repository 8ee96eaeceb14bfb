"""The server knows names, states and who decided. Values, commands and output are sealed."""

from functools import cached_property

from django.db import models
from django.db.models.functions import Lower

from accounts.models import Machine, Team, User, Vault
from shellboard.protocol.credentials import Policy
from shellboard.text import MAX_NAME_LENGTH


class Credential(models.Model):
    id = models.UUIDField(primary_key=True, editable=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="credentials")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    statement = models.TextField(help_text="Its policy, signed by the approver who last saved it.")
    needs_rotation = models.BooleanField(default=False, help_text="Someone who is no longer an approver knows it.")
    changed_at = models.DateTimeField("changed", auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint("team", Lower("name"), name="one_credential_per_name")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def holders(self) -> list[str]:
        return sorted(secret.vault.user.username for secret in self.secrets.all())

    @cached_property
    def policy(self) -> Policy:
        return Policy.parse(self.statement)


class Secret(models.Model):
    """A credential's value, sealed to one approver together with the digest of its policy."""

    credential = models.ForeignKey(Credential, models.CASCADE, related_name="secrets")
    vault = models.ForeignKey(Vault, models.CASCADE, related_name="+")
    statement = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["credential", "vault"], name="one_secret_per_vault")]

    def __str__(self) -> str:
        return f"secret of {self.credential}"


class FixedProgram(models.Model):
    id = models.UUIDField(primary_key=True, editable=False)
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="programs")
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    statement = models.TextField(help_text="Signed by its author, and sealed to the machine.")

    def __str__(self) -> str:
        return self.name


class State(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    EXPIRED = "expired"
    REVOKED = "revoked"


class Draft(models.Model):
    id = models.UUIDField(primary_key=True, editable=False)
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="drafts")
    credentials = models.ManyToManyField(Credential, related_name="drafts")
    state = models.CharField(max_length=8, choices=State.choices, default=State.PENDING)
    is_open = models.BooleanField(default=True, help_text="It can still be approved, or a run of it can still start.")
    is_window = models.BooleanField(default=False)
    statement = models.TextField(help_text="Signed by the machine.")
    body = models.TextField(help_text="The command, locked with the draft's key.")
    created_at = models.DateTimeField("asked", auto_now_add=True)
    expires_at = models.DateTimeField("expires")

    class Meta:
        indexes = [models.Index(fields=["is_open", "expires_at"])]

    def __str__(self) -> str:
        return f"draft {str(self.id)[:8]}"


class DraftKey(models.Model):
    """It opens a draft's command, notes and output, for its requester or someone who decides it."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="keys")
    vault = models.ForeignKey(Vault, models.CASCADE, related_name="+")
    sealed = models.TextField()
    decides = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["draft", "vault"], name="one_draft_key_per_vault")]

    def __str__(self) -> str:
        return f"key of {self.draft}"


class Decision(models.Model):
    draft = models.ForeignKey(Draft, models.CASCADE, related_name="decisions")
    user = models.CharField(max_length=150)
    approves = models.BooleanField()
    statement = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["draft", "user"], name="one_decision_per_person")]

    def __str__(self) -> str:
        return f"{self.user} {'approved' if self.approves else 'denied'}"


class Release(models.Model):
    """A secret on its way to one broker, for one draft. It is deleted once it is collected or cannot be."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="releases")
    credential = models.ForeignKey(Credential, models.CASCADE, related_name="+")
    statement = models.TextField()

    def __str__(self) -> str:
        return f"release for {self.draft}"


class Run(models.Model):
    id = models.UUIDField(primary_key=True, editable=False)
    draft = models.ForeignKey(Draft, models.CASCADE, related_name="runs")
    state = models.CharField(max_length=12)
    statement = models.TextField(help_text="Signed by the machine.")
    output = models.TextField(blank=True, help_text="Filtered, and locked with the draft's key.")
    changed_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"run {str(self.id)[:8]}"
