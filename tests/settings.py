"""The product's settings, with a home that is thrown away."""

import os
import tempfile

from tests.rig.services import database_for_a_server

_home = tempfile.TemporaryDirectory(prefix="shellboard-")
for _name in [name for name in os.environ if name.startswith(("SHELLBOARD_", "DATABASE_URL", "REDIS_URL"))]:
    del os.environ[_name]
os.environ["SHELLBOARD_HOME"] = _home.name
os.environ |= database_for_a_server()

from config.settings import *  # noqa: E402, F403
