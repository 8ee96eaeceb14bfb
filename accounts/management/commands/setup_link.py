"""For a server of several nodes, which print none."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from accounts.actions.users import issue_setup_token


class Command(BaseCommand):
    help = "Print a link that makes the first account, as the operator. Earlier links stop working."

    def handle(self, **_: Any) -> None:
        if not (token := issue_setup_token()):
            raise CommandError("This server has an operator already.")
        self.stdout.write(f"{settings.SITE.url}/setup#{token}")
