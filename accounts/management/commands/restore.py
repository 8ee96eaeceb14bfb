"""Also the way from SQLite to PostgreSQL."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any
from unittest.mock import patch

from django.core import serializers
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.management.color import no_style
from django.core.serializers.base import DeserializationError
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from accounts.backups import VERSION


class Command(BaseCommand):
    help = "Load a backup into a new, empty database of either kind, and migrate it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **_: Any) -> None:
        if connection.introspection.table_names():
            raise CommandError("This database is not empty. Restore into a new one, so that nothing is overwritten.")
        try:
            with gzip.open(file, "rt", encoding="utf-8") as stream:
                header = json.loads(stream.readline())
                while stream.read(1 << 20):  # a damaged file must show before the database is touched
                    pass
                stream.seek(0)
                stream.readline()
                self._load(header, stream)
        except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error, DeserializationError) as error:
            raise CommandError(f"{file} is not a whole backup: {error}") from error
        call_command("migrate", interactive=False, verbosity=0)
        self.stdout.write(f"Restored {file}.")

    def _load(self, header: dict[str, Any], stream: Any) -> None:
        executor, targets = MigrationExecutor(connection), [(app, name) for app, name in header["migrations"]]
        if header["version"] != VERSION or not set(targets) <= executor.loader.graph.nodes.keys():
            raise CommandError("A newer Shellboard made this backup. Upgrade first.")
        # The rows fit the tables as they were then, so they are read with the models of that time.
        children = {node: {child.key for child in executor.loader.graph.node_map[node].children} for node in targets}
        state = executor.migrate([node for node in targets if children[node].isdisjoint(targets)])
        with transaction.atomic(), patch("django.core.serializers.python.apps", state.apps):
            for row in serializers.deserialize("jsonl", stream):
                row.save()
            for statement in connection.ops.sequence_reset_sql(no_style(), list(state.apps.get_models())):
                connection.cursor().execute(statement)
