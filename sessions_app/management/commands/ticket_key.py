"""For building a summarizer's image."""

from typing import Any

from django.core.management.base import BaseCommand

from accounts.server_keys import server_identity


class Command(BaseCommand):
    help = "Print the public key that this server signs summarizer tickets with. It follows from the secret key."

    def handle(self, **_: Any) -> None:
        self.stdout.write(server_identity("tickets").keys)
