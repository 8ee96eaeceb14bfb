"""Builds the browser bundle into every wheel."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # `scripts/setup` builds the bundle in a checkout, and again when its source changes
        if not (npm := shutil.which("npm")):
            raise SystemExit("Building Shellboard needs Node.js 20 or newer, with npm, for its browser code.")
        if not (Path(self.root) / "node_modules" / ".package-lock.json").exists():
            subprocess.run([npm, "ci", "--omit=dev"], cwd=self.root, check=True)
        subprocess.run([npm, "run", "build"], cwd=self.root, check=True)
        build_data["force_include"]["templates"] = "config/templates"
