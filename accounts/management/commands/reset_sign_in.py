"""For someone who has lost their password or their second factor."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.actions.users import reset_sign_in
from accounts.models import User


class Command(BaseCommand):
    help = "Give a person a new random password, and remove their second factors. Their vault stays closed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, username: str, **_: Any) -> None:
        if not (user := User.objects.filter(username__iexact=username.strip()).first()):
            raise CommandError(f"There is no user named {username!r}.")
        self.stdout.write(f"The new password of {user} is {reset_sign_in(user)}")
