"""The error that reaches a person."""


class UserError(Exception):
    """Its text says what happened and what to do."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code
