from .types import Code, ErrorData


class CcsError(Exception):
    """A call failed."""

    code: Code
    """The stable word for the cause."""
    exit: int
    """The exit code that the CLI gives for it."""
    hint: str | None
    """The next step."""
    screen: str | None
    """The last lines of the pane, where they show the cause."""
    warnings: list[str]
    data: ErrorData
    """All that the server said, such as the `sessions` of a `wait` that timed out."""

    def __init__(self, cause: str, data: ErrorData) -> None:
        super().__init__(cause, data)
        self.data = data
        self.code = data["code"]
        self.exit = data["exit"]
        self.hint = data["hint"]
        self.screen = data.get("screen")
        self.warnings = data.get("warnings", [])

    def __str__(self) -> str:
        return f"{self.args[0]}; {self.hint}" if self.hint else str(self.args[0])


class CcsConnectionError(CcsError):
    """The server could not be reached, or went away.

    The call may have taken effect, and is not sent again. The next call connects afresh.
    """


def misused(cause: str, hint: str) -> CcsError:
    return CcsError(cause, {"code": "usage", "exit": 2, "hint": hint})


def disconnected(cause: str, hint: str) -> CcsConnectionError:
    return CcsConnectionError(cause, {"code": "server", "exit": 1, "hint": hint})
