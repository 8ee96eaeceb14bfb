"""The error that reaches a person."""


class UserError(Exception):
    """Its text says what happened and what to do."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class CodedError(UserError):
    """For an agent: it starts with a code that stays the same."""

    def __init__(self, code: str, message: str, exit_code: int = 1) -> None:
        super().__init__(f"{code}: {message}", exit_code)
