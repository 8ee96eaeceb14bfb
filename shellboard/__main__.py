"""The `shellboard` command."""

import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit(
            "Shellboard needs Unix terminals, which Windows does not have. "
            "Install WSL (`wsl --install`), then install and run Shellboard inside it."
        )
    from shellboard.cli.app import run_app

    run_app()


if __name__ == "__main__":
    main()
