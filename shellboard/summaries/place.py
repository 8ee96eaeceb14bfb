"""The folder and git branch that tell one agent from another."""

import os
from pathlib import Path

from shellboard.summaries.clean import clean
from shellboard.summaries.files import first_bytes
from shellboard.summaries.redact import redact
from shellboard.text import one_line


def place_of(directory: Path) -> tuple[str, str]:
    home = Path.home()
    folder = Path("~", directory.relative_to(home)) if directory.is_relative_to(home) else directory
    return one_line(redact(str(folder))[-120:], 120), clean(_branch(directory), 80, markdown=False) or ""


def _branch(directory: Path) -> str:
    """Git itself is not run: a repository's settings can make it run anything."""
    for folder in (directory, *directory.parents):
        pointer = os.fsdecode(first_bytes(folder / ".git")).removeprefix("gitdir:").strip()  # in a worktree
        if head := first_bytes(folder / (pointer.replace("\0", "") or ".git") / "HEAD").decode(errors="replace"):
            return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:8]
    return ""
