"""What a program says of itself with OSC 7501. Its `msg` can hold a command, so it is never kept."""

import time

QUERY, ANSWER = b"7501;?", b"\x1b]7501;?\x1b\\"
_MOST_TASKS = 64


class ProgramStatus:
    def __init__(self) -> None:
        self._tasks: dict[str, tuple[str, str]] = {}
        self.changed_at = 0.0

    @property
    def current(self) -> tuple[str, str] | None:
        """State and kind: the program's own, unless one of its tasks is blocked."""
        return next((task for task in self._tasks.values() if task[0] == "blocked"), self._tasks.get(""))

    def report(self, body: bytes) -> None:
        fields = dict(pair.partition("=")[::2] for pair in body.decode("ascii", "replace").split(":"))
        state, task = fields.get("state"), fields.get("id", "")
        if state == "clear":
            self.clear(task)
        elif state and (not task or task in self._tasks or len(self._tasks) < _MOST_TASKS):
            self._tasks[task] = (state, fields.get("kind", ""))
            self.changed_at = time.monotonic()

    def clear(self, task: str = "") -> None:
        self._tasks = {name: state for name, state in self._tasks.items() if task and name != task}
