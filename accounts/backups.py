"""What a backup holds: a line with its version and its migrations, then Django's JSON lines, all gzipped."""

from datetime import datetime
from typing import Any

from django.apps import apps
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

VERSION = 1
_MADE_BY_MIGRATING = ("contenttypes", "auth", "admin")


class ExactTimes(DjangoJSONEncoder):
    def default(self, o: Any) -> Any:
        return o.isoformat() if isinstance(o, datetime) else super().default(o)


def backed_up_models() -> list[type[Model]]:
    return [model for model in apps.get_models() if model._meta.app_label not in _MADE_BY_MIGRATING]


def applied_migrations() -> list[list[str]]:
    return sorted(map(list, MigrationRecorder(connection).applied_migrations()))
