"""The Celery application, and a way to keep its schedule without workers."""

import logging
import os
import time

from celery import Celery
from django.conf import settings
from django.db import close_old_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
app = Celery("shellboard")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()

log = logging.getLogger(__name__)


def run_schedule_forever() -> None:
    """Each entry at the start, and then at its interval."""
    app.loader.import_default_modules()
    schedule = settings.CELERY_BEAT_SCHEDULE
    due = dict.fromkeys(schedule, time.monotonic())
    while True:
        name = min(due, key=due.__getitem__)
        time.sleep(max(due[name] - time.monotonic(), 0))
        try:
            app.tasks[schedule[name]["task"]]()
        except Exception:
            log.exception("The periodic task %r failed", name)
        close_old_connections()
        due[name] = time.monotonic() + schedule[name]["schedule"]
