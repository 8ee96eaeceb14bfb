"""What the server knows of a session. None of it is content."""

from django.db import models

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

    def __str__(self) -> str:
        return f"{self.name} ({self.id[:8]})"

    @property
    def access(self) -> Access:
        return Access(self.view_hash, self.write_hash)
