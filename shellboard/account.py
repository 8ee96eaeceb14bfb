"""What linking left on this machine: its keys and token, and the keys that it pinned."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from shellboard.home import home, private_folder, read_private, write_private
from shellboard.site import Site, configured_site, url_from_environment

_VERSION = 1


def _path(name: str) -> Path:
    return home() / "account" / f"{name}.json"


@dataclass(frozen=True)
class Account:
    site_url: str
    machine: str
    machine_name: str
    token: str = field(repr=False)
    identity: str = field(repr=False)
    user: str
    user_keys: str
    team: str
    team_name: str
    root: str

    @classmethod
    def load(cls) -> "Account | None":
        stored = read_private(_path("machine"), _VERSION)
        return cls(**stored) if stored else None

    def save(self) -> None:
        _save("machine", **asdict(self))

    @staticmethod
    def forget() -> None:
        for name in ("machine", "roster"):
            _path(name).unlink(missing_ok=True)

    def known_roster(self) -> list[str]:
        """Kept so that the server cannot take this machine back to an older roster."""
        stored = read_private(_path("roster"), _VERSION)
        return list(stored["entries"]) if stored and stored["machine"] == self.machine else []

    def remember_roster(self, entries: list[str]) -> None:
        _save("roster", machine=self.machine, entries=entries)


def summaries_by_default() -> bool:
    return bool((read_private(_path("defaults"), _VERSION) or {}).get("summaries"))


def set_summaries_by_default(*, on: bool) -> None:
    _save("defaults", summaries=on)


def _save(name: str, **content: object) -> None:
    private_folder("account")
    write_private(_path(name), _VERSION, content)


def site_for_sessions() -> Site:
    """SHELLBOARD_SERVER, else the server that this machine is linked to, else the one that it runs."""
    account = None if url_from_environment() else Account.load()
    return Site.parse(account.site_url) if account else configured_site()
