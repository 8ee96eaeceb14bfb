"""One file that either database can be restored from."""

import gzip
import json
import os
from itertools import chain
from pathlib import Path
from typing import Any

from django.core import serializers
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection, transaction

from accounts.backups import VERSION, ExactTimes, applied_migrations, backed_up_models


class Command(BaseCommand):
    help = "Write the whole database, as it is at one moment, to a new owner-only file. The server may be running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **_: Any) -> None:
        try:
            descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}. Name a new file.") from error
        try:
            self._write(descriptor)
        except BaseException:
            file.unlink()  # gzip has closed it properly, so it would pass for whole
            raise
        self.stdout.write(f"Wrote {file}.")

    def _write(self, descriptor: int) -> None:
        if connection.vendor == "sqlite":
            connection.ensure_connection()
            vars(connection)["transaction_mode"] = "DEFERRED"  # a reader need not hold up writers
        with os.fdopen(descriptor, "wb") as raw, gzip.open(raw, "wt", encoding="utf-8") as stream, transaction.atomic():
            if connection.vendor == "postgresql":
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            print(json.dumps({"version": VERSION, "migrations": applied_migrations()}), file=stream)
            rows = chain.from_iterable(model._base_manager.order_by("pk").iterator(500) for model in backed_up_models())
            serializers.serialize("jsonl", rows, stream=stream, cls=ExactTimes)
