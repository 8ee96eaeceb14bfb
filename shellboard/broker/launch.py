"""What to start, and the surroundings that the caller wants it started in."""

from dataclasses import dataclass, field

# These describe the caller's terminal, not the one that the program gets.
_OUTER_TERMINAL = (
    "TERM_PROGRAM",
    "TERM_SESSION_ID",
    "TERMINFO",
    "LC_TERMINAL",
    "ITERM_",
    "KITTY_",
    "GHOSTTY_",
    "WEZTERM_",
    "ALACRITTY_",
    "KONSOLE_",
    "VTE_VERSION",
    "WT_SESSION",
)
_OUTER_NAMES = {"COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY"}
# A session that an agent starts is not part of that agent's conversation.
_OUTER_AGENT = {
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION"),
    *("CLAUDE_CODE_ENTRYPOINT", "CODEX_THREAD_ID", "CODEX_SESSION_ID", "GEMINI_CLI", "GEMINI_SESSION_ID"),
    *("SHELLBOARD_HOOK_FILE", "SHELLBOARD_GEMINI_FILE"),
}
TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
_OUR_SECRETS = {"SHELLBOARD_SECRET_KEY", "SHELLBOARD_SECRET_KEY_FILE"}


@dataclass(frozen=True)
class Launch:
    command: list[str]
    directory: str
    environment: dict[str, str]
    umask: int
    added: dict[str, str] = field(default_factory=dict)  # variables that the broker gives it

    def child_environment(self) -> dict[str, str]:
        kept = {
            name: value
            for name, value in self.environment.items()
            if name not in _OUTER_NAMES | _OUTER_AGENT | _OUR_SECRETS and not name.startswith(_OUTER_TERMINAL)
        }
        return kept | TERMINAL | {"PWD": self.directory} | self.added
