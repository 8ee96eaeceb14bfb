"""Work that a request must not wait for."""

import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.conf import settings
from django.db import connections, transaction

_threads = ThreadPoolExecutor(4, "task")

log = logging.getLogger(__name__)


def after_commit(task: Any, *arguments: object) -> None:
    transaction.on_commit(lambda: _threads.submit(_run, task, *arguments))


def _run(task: Any, *arguments: object) -> None:
    try:
        task.delay(*arguments) if settings.REDIS_URL else task(*arguments)
    except Exception:
        log.exception("The task %s failed", task.name)
    finally:
        connections.close_all()
