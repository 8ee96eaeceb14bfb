"""`summarizer`: the service, choosing one for this machine, and releasing an image."""

from pathlib import Path

import click

from shellboard.errors import UserError

_KEY_VERSION = 1
model_option = click.option("--model", metavar="NAME", help="The model's name. Default: qwen3:4b-instruct.")


@click.group(invoke_without_command=True)
@click.option("--audience", help="What its attestation tokens are made out to.")
@click.option("--ticket-key", metavar="KEY", help="What the server's `manage.py ticket_key` prints.")
@click.option("--model-url", default="http://127.0.0.1:8080/v1", metavar="URL", help="An OpenAI-style API on loopback.")
@model_option
@click.option("--bind", default="127.0.0.1", metavar="ADDRESS", help="Default: loopback.")
@click.option("--port", default=8421, type=click.IntRange(0, 65535), metavar="N", help="Default: 8421.")
@click.option("--launcher", metavar="SOCKET", help="Default: Confidential Space's.")
@click.pass_context
def summarizer(
    context: click.Context,
    audience: str | None,
    ticket_key: str | None,
    model_url: str,
    model: str | None,
    bind: str,
    port: int,
    launcher: str | None,
) -> None:
    """Summaries by a model. Alone, it runs the attested service."""
    if context.invoked_subcommand:
        return
    if not audience or not ticket_key:
        raise click.UsageError("The service needs --audience and --ticket-key. For this machine, see `summarizer use`.")
    from shellboard.summarizer.model import DEFAULT_MODEL, Model
    from shellboard.summarizer.service import LAUNCHER_SOCKET, Summarizer, serve

    keys = _checked(ticket_key, 130, "--ticket-key")
    serve(
        Summarizer(audience, keys, Model(model_url, model or DEFAULT_MODEL), launcher or LAUNCHER_SOCKET), (bind, port)
    )


@summarizer.command()
@click.option("--local", metavar="URL", help="A model on this machine's loopback, such as http://127.0.0.1:11434/v1.")
@model_option
@click.option("--attested", metavar="URL", help="A summarizer in Confidential Space.")
@click.option("--audience", help="Its tokens' audience. Default: its URL.")
@click.option("--allowlist", metavar="URL-or-FILE", help="The signed list of its images.")
@click.option("--release-key", multiple=True, metavar="KEY", help="A public key that may sign that list.")
def use(
    local: str | None,
    model: str | None,
    attested: str | None,
    audience: str | None,
    allowlist: str | None,
    release_key: tuple[str, ...],
) -> None:
    """Choose one for this machine's sessions that have the summaries consent."""
    from shellboard.summarizer.choice import Enclave, choose_summarizer
    from shellboard.summarizer.model import DEFAULT_MODEL, Model

    if local and not attested:
        choose_summarizer(Model(local.strip(), model or DEFAULT_MODEL))
    elif attested and allowlist and not local:
        url, place = (
            attested.strip().rstrip("/"),
            allowlist.strip() if "://" in allowlist else str(Path(allowlist).absolute()),
        )
        choose_summarizer(
            Enclave(url, audience or url, place, [_checked(key, 32, "--release-key") for key in release_key])
        )
    else:
        raise click.UsageError("Give either --local, or --attested with --allowlist and --release-key.")
    print(f"Saved. {describe_summarizer()}.")


@summarizer.command()
def off() -> None:
    """Go back to cards made with no model."""
    from shellboard.summarizer.choice import choose_summarizer

    choose_summarizer(None)
    print("No model is asked any more.")


@summarizer.command("make-key")
@click.argument("file", type=click.Path(path_type=Path))
def make_key(file: Path) -> None:
    """Write a new release key to FILE, and print its public half."""
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    from shellboard.home import write_private
    from shellboard.protocol.encoding import to_base64

    if file.exists() or not file.parent.is_dir():
        raise UserError(f"{file} exists, or its folder does not. Name a new file.")
    key = Ed25519PrivateKey.generate()
    write_private(file, _KEY_VERSION, {"release_key": to_base64(key.private_bytes_raw())})
    print(to_base64(key.public_key().public_bytes_raw()))


@summarizer.command("sign-allowlist")
@click.argument("digests", nargs=-1, metavar="[sha256:…]…")
@click.option(
    "--key", required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path), help="From make-key."
)
@click.option("--serial", required=True, type=click.IntRange(1), help="Higher than that of the list it replaces.")
@click.option("--valid", default="30d", metavar="DURATION", help="Default: 30d.")
def sign(digests: tuple[str, ...], key: Path, serial: int, valid: str) -> None:
    """Print a signed allowlist of these images. With none, it allows none."""
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    from shellboard.home import read_private
    from shellboard.protocol.encoding import from_base64
    from shellboard.summarizer.allowlist import sign_allowlist
    from shellboard.text import parse_duration

    secret = _checked(str((read_private(key, _KEY_VERSION) or {}).get("release_key")), 32, "--key")
    signer = Ed25519PrivateKey.from_private_bytes(from_base64(secret))
    print(sign_allowlist(signer, serial, [digest.strip().lower() for digest in digests], parse_duration(valid)))


def describe_summarizer() -> str:
    """It raises an error that names the gate which is shut."""
    from shellboard.summarizer.choice import Enclave, chosen_summarizer
    from shellboard.summarizer.web import fetch

    if not (chosen := chosen_summarizer()):
        return "none is chosen, so cards are made with no model and no terminal text leaves"
    is_enclave = isinstance(chosen, Enclave)
    try:
        chosen.attest() if isinstance(chosen, Enclave) else fetch(f"{chosen.url.rstrip('/')}/models")
    except UserError as error:
        raise UserError(
            f"{'The attestation gate is shut' if is_enclave else 'The model is absent'}, so cards stay plain. {error}"
        ) from error
    if is_enclave:
        from shellboard.account import Account

        if not Account.load():
            raise UserError("The ticket gate is shut: this machine is not linked. Run `shellboard login`.")
    return f"{chosen.url} {'is attested' if is_enclave else 'answers'}. It gets the text of consenting sessions"


def _checked(key: str, size: int, option: str) -> str:
    from shellboard.protocol import ProtocolError
    from shellboard.protocol.encoding import from_base64

    try:
        from_base64(key.strip(), size)
    except ProtocolError as error:
        raise UserError(f"{option} is not such a key: {error}.") from error
    return key.strip()
