"""The tasks that run each minute, when every session has lost its node and every envelope is out of date."""

import json

from benchmarks.features.stage import Figures, Stage

_TIMED = """if True:
    import time
    from datetime import timedelta
    from django.conf import settings
    from django.utils import timezone
    from django.utils.module_loading import import_string
    from sessions_app.models import Envelope, Session
    copies, long_ago = Session.objects.filter(name__startswith="job-"), timezone.now() - timedelta(days=20)
    names = [entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values() if entry["schedule"] <= 60]
    samples = []
    for _ in range(7):
        copies.update(presence="online", seen_at=long_ago)
        rows = copies.values_list("pk", "owner__vault")
        Envelope.objects.bulk_create(Envelope(session_id=each, vault_id=vault, at=1) for each, vault in rows)
        started = time.perf_counter()
        for name in sorted(names, reverse=True):
            import_string(name)()
        samples.append((time.perf_counter() - started) * 1000)
        assert not Envelope.objects.exists()
    print(samples)"""


def measure(stage: Stage) -> Figures:
    session_id = stage.machine.run("sleep", "900")["session_id"]
    stage.server.kill()  # it would run them too
    for count, more in ((10_000, 10_000), (100_000, 90_000)):
        stage.server.copy_session(session_id, more)
        printed = stage.server.manage("shell", "--no-imports", "-c", _TIMED)
        yield f"The minute's tasks, {count:,} sessions, ms", json.loads(printed)
