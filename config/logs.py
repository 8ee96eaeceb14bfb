"""Logs as JSON lines."""

import json
import logging
import re
from datetime import UTC, datetime

from shellboard.summaries.redact import redact


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """An exception's text could quote a request, so it is redacted too."""
        text = redact(re.sub(r"(?<=[\w/])\?\S+", "?…", super().format(record)))
        text = re.sub(r"/[0-9a-f]{32,}\b", "/…", text)  # the handle of a link or an invitation
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return json.dumps({"time": time, "level": record.levelname, "logger": record.name, "message": text})
