"""Every command and option, and their help."""

import sys
from typing import Any

import click
from click.shell_completion import CompletionItem, get_completion_class

from shellboard import __version__
from shellboard.broker.client import BrokerNotRunningError, request
from shellboard.cli.summarizer import summarizer
from shellboard.errors import UserError
from shellboard.text import inert

_AGENTS = ("claude", "codex", "gemini")
_EXAMPLES = """\b
Examples:
  shellboard                      share your shell
  shellboard claude               share Claude Code
  shellboard run -- npm run dev   start a command in the background
  shellboard attach k3f           open session k3f… in this terminal
"""


def _complete_id(_context: click.Context, _parameter: click.Parameter, incomplete: str) -> list[CompletionItem]:
    try:
        sessions = request("list", start=False)["sessions"]
    except (BrokerNotRunningError, UserError):
        return []
    return [
        CompletionItem(row["session_id"], help=row["name"])
        for row in sessions
        if row["session_id"].startswith(incomplete)
    ]


session_argument = click.argument("session", metavar="ID", shell_complete=_complete_id)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(
    invoke_without_command=True,
    epilog=_EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="shellboard %(version)s", help="Print the version.")
@click.pass_context
def app(context: click.Context) -> None:
    """Give any terminal an end-to-end encrypted browser link.

    Wherever an ID is asked for, its first letters are enough.
    """
    if not context.invoked_subcommand:
        from shellboard.cli.run import run_short_form

        sys.exit(run_short_form([]))


@app.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, metavar="[-- CMD…]")
@click.option("--name", metavar="N", help="A name, which the server can see. Default: the program's.")
@click.option("--read-only", is_flag=True, help="Make no link that can type.")
@click.option("--foreground", is_flag=True, help="Stay with the command, and exit with its status.")
@click.option("--auto-close", metavar="DURATION", help="End the session after this long, such as 2h.")
@click.option(
    "--summaries/--no-summaries",
    default=None,
    help="Consent to summaries. Default: off, unless `permissions --default` set it.",
)
@json_option
def run(command: tuple[str, ...], **options: Any) -> None:
    """Start a command in the background and print its links.

    With no command, it starts your shell.
    """
    from shellboard.cli.run import Options, run_command

    sys.exit(run_command(list(command), Options(**options)))


# Only listed here: `run_app` takes their arguments before any parser can.
for _agent in _AGENTS:
    app.add_command(click.Command(_agent, help=f"Short for `run -- {_agent} …`; at a terminal it attaches."))


@app.command("list")
@json_option
def list_sessions(as_json: bool) -> None:
    """List this machine's sessions."""
    from shellboard.cli.sessions import print_sessions

    print_sessions(as_json=as_json)


@app.command()
@session_argument
@click.option("--rotate", is_flag=True, help="Make new links. The old ones stop working.")
@json_option
def link(session: str, rotate: bool, as_json: bool) -> None:
    """Print a session's links."""
    from shellboard.cli.sessions import print_links

    print_links(session, rotate=rotate, as_json=as_json)


@app.command()
@click.argument("target", metavar="ID-or-URL", shell_complete=_complete_id)
def attach(target: str) -> None:
    """Open a session in this terminal.

    Give the id of a session on this machine, or any session's link. With `-` it asks for the link, which keeps
    the key out of `ps` and your shell's history.

    Ctrl-] opens a menu: d detaches, t takes control, r releases it, l shows the links.
    """
    from shellboard.cli.viewer.attach import attach_to

    sys.exit(attach_to(target))


@app.command()
@session_argument
def kill(session: str) -> None:
    """End a session and every process that it started."""
    from shellboard.cli.sessions import kill_session

    kill_session(session)


@app.command()
@click.option("--server", metavar="URL", help="The server. Default: SHELLBOARD_SERVER.")
@click.option("--name", metavar="N", help="This machine's name. Default: its host name.")
def login(server: str | None, name: str | None) -> None:
    """Link this machine to your account, for the board.

    It prints a link to open in any browser, so it works over SSH too.
    """
    from shellboard.cli.account import log_in

    log_in(server, name)


@app.command()
def logout() -> None:
    """Unlink this machine."""
    from shellboard.cli.account import log_out

    log_out()


@app.command()
@json_option
def whoami(as_json: bool) -> None:
    """Say whom this machine is linked to."""
    from shellboard.cli.account import who_am_i

    sys.exit(who_am_i(as_json=as_json))


@app.command()
@click.argument("session", metavar="[ID]", required=False, shell_complete=_complete_id)
@click.option("--summaries", type=bool, metavar="true|false", help="Sealed summaries on your board.")
@click.option("--daily-briefing", type=bool, metavar="true|false", help="A place in your daily briefing.")
@click.option("--agent-access", type=bool, metavar="true|false", help="Agents may read and type here.")
@click.option("--default", is_flag=True, help="In place of ID: set --summaries for this machine's new sessions.")
@json_option
def permissions(session: str | None, default: bool, as_json: bool, **consents: bool | None) -> None:
    """Show or change a session's consents.

    Each is off until you turn it on, and one never implies another.
    """
    from shellboard.cli.account import change_defaults, change_permissions

    if default == bool(session):
        raise click.UsageError("Give either a session's ID or --default.")
    wanted = {kind: granted for kind, granted in consents.items() if granted is not None}
    if session:
        change_permissions(session, wanted, as_json=as_json)
    else:
        change_defaults(wanted)


@app.command()
@click.argument("target", metavar="[ID-or-FILE]", required=False, shell_complete=_complete_id)
@click.option("--agent", type=click.Choice(_AGENTS, case_sensitive=False), help="Read FILE as this agent's transcript.")
@click.option("--terminal", is_flag=True, help="Print exactly what a summarizer would be sent of the output on stdin.")
@json_option
def preview(target: str | None, agent: str | None, terminal: bool, as_json: bool) -> None:
    """Print the card of a session, or of a transcript."""
    from pathlib import Path

    from shellboard.cli.preview import preview_session, preview_terminal, preview_transcript

    if terminal == bool(target):
        raise click.UsageError("Give either an ID, a FILE with --agent, or --terminal.")
    if not target:
        preview_terminal()
    elif agent:
        preview_transcript(agent, Path(target), as_json=as_json)
    else:
        preview_session(target, as_json=as_json)


@app.command()
@click.option("--tool-prefix", default="", metavar="P", help="Put this before each tool's name.")
def mcp(tool_prefix: str) -> None:
    """Serve terminals and approvals to an agent, over stdio.

    \b
    claude mcp add --scope user shellboard -- shellboard mcp
    codex mcp add shellboard -- shellboard mcp
    """
    from shellboard.mcp.server import serve

    serve(tool_prefix.strip())


@app.command("request", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- CMD…")
@click.option("--env", "environment", multiple=True, metavar="VAR=CREDENTIAL", help="Put a credential in a variable.")
@click.option("--file", multiple=True, metavar="NAME=CREDENTIAL", help="In a file, at {{secret:NAME}} or else $NAME.")
@click.option("--argument", multiple=True, metavar="NAME=CREDENTIAL", help="At {{secret:NAME}}, where ps shows it.")
@click.option("--stdin", metavar="CREDENTIAL", help="On its standard input.")
@click.option("--set", "variables", multiple=True, metavar="VAR=VALUE", help="A variable that is no secret.")
@click.option("--input", "input_file", type=click.File("rb"), help="A file, or -, with text for its standard input.")
@click.option("--reason", default="", help="Why, for those who decide.")
@click.option("--timeout", default="5m", metavar="DURATION", help="How long it may run. Default: 5m.")
@click.option("--expires", default="15m", metavar="DURATION", help="How long to wait for a decision. Default: 15m.")
def ask(command: tuple[str, ...], **options: Any) -> None:
    """Run a command with credentials, once a person approves it.

    \b
    shellboard request --env PGPASSWORD=prod-db -- psql -h db -c 'select 1'
    """
    from shellboard.cli.request import request_command

    sys.exit(request_command(list(command), **options))


@app.command()
def doctor() -> None:
    """Check this machine and the server, and say what to mend."""
    from shellboard.cli.doctor import run_checks

    sys.exit(run_checks())


@app.command()
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 8420. 0 picks a free one.")
@click.option("--bind", default="127.0.0.1", metavar="ADDRESS", help="The IPv4 address. Default: loopback.")
@click.option("--shell", is_flag=True, help="Also share your shell, and print its link.")
def serve(port: int | None, bind: str, shell: bool) -> None:
    """Run the server."""
    from shellboard.cli.serve import run_server

    run_server(bind, port, share_shell=shell)


@app.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion(shell: str) -> None:
    """Print the script that completes commands and ids.

    \b
    bash, zsh:  eval "$(shellboard completion bash)"   in ~/.bashrc; zsh likewise
    fish:       shellboard completion fish > ~/.config/fish/completions/shellboard.fish
    """
    script = get_completion_class(shell)
    assert script
    print(script(app, {}, "shellboard", "_SHELLBOARD_COMPLETE").source())


app.add_command(summarizer)


@app.group()
def broker() -> None:
    """The background process that owns the terminals."""


@broker.command()
def stop() -> None:
    """Stop the broker; running sessions end as interrupted."""
    from shellboard.cli.sessions import stop_broker

    stop_broker()


def run_app() -> None:
    try:
        if sys.argv[1:] and sys.argv[1] in _AGENTS:
            from shellboard.cli.run import run_short_form

            sys.exit(run_short_form(sys.argv[1:]))
        app(prog_name="shellboard")
    except UserError as error:
        # It may quote a teammate or the server.
        print("shellboard:", "\n".join(map(inert, str(error).split("\n"))), file=sys.stderr)
        sys.exit(error.exit_code)
