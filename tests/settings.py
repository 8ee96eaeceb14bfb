"""The product's settings, with a home that is thrown away."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="shellboard-")
for _name in [name for name in os.environ if name.startswith("SHELLBOARD_")]:
    del os.environ[_name]
os.environ["SHELLBOARD_HOME"] = _home.name

from config.settings import *  # noqa: E402, F403
