"""Which summarizer this machine uses. It comes from the machine's own files, never from the server."""

from dataclasses import asdict, dataclass
from pathlib import Path

from shellboard.errors import UserError
from shellboard.home import home, private_folder, read_private, write_private
from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import field, to_json
from shellboard.protocol.identity import claims, seal, verify
from shellboard.summarizer.allowlist import accept_allowlist
from shellboard.summarizer.model import MODEL_SECONDS, Model
from shellboard.summarizer.web import fetch, fetch_json

_VERSION = 1


@dataclass(frozen=True)
class Enclave:
    url: str
    audience: str
    allowlist: str  # a URL or a file
    release_keys: list[str]

    def attest(self) -> str:
        """Its keys, once they are shown to be held by an allowed image."""
        from shellboard.summarizer.attestation import check_token

        if not self.release_keys:
            raise UserError("No release key is set, so nothing is sent. Give one with --release-key.")
        try:
            text = fetch(self.allowlist) if "://" in self.allowlist else Path(self.allowlist).read_bytes()
        except OSError as error:
            raise UserError(f"Cannot read the allowlist {self.allowlist}: {error.strerror}.") from error
        digests = accept_allowlist(text.decode("utf-8-sig", "replace"), self.release_keys).digests
        identity = fetch_json(f"{self.url}/v1/identity")
        check_token(str(identity.get("token")), keys := str(identity.get("keys")), self.audience, digests)
        return keys

    def summarise(self, keys: str, ticket: str, text: str, vault: str, ids: dict[str, object]) -> str:
        """The summary, sealed to the vault. This machine cannot open it."""
        try:
            ticket_id = field(claims(ticket), "ticket", str)
            sealed = seal(keys, to_json(text=text, vault=vault, **ids), "summarize", ticket_id)
            answer = fetch_json(f"{self.url}/v1/summaries", {"ticket": ticket, "sealed": sealed}, MODEL_SECONDS + 10)
            fields = verify(keys, "summary", field(answer, "statement", str), ticket=ticket_id, vault=vault, **ids)
            return field(fields, "sealed", str)
        except ProtocolError as error:
            raise UserError(f"The summarizer's answer is refused: {error}.") from error


def chosen_summarizer() -> Model | Enclave | None:
    stored = read_private(home() / "account/summarizer.json", _VERSION) or {}
    return (
        Model(**stored["model"]) if "model" in stored else Enclave(**stored["enclave"]) if "enclave" in stored else None
    )


def choose_summarizer(choice: Model | Enclave | None) -> None:
    content = {type(choice).__name__.lower(): asdict(choice)} if choice else {}
    write_private(private_folder("account") / "summarizer.json", _VERSION, content)
