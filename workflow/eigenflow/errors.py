"""The failures that eigenflow explains in a few lines, without a traceback."""


class ExplainedError(Exception):
    """A failure with a cause, a place and a remedy."""

    status = 1

    def __init__(self, cause: str, place: str = "", remedy: str = "") -> None:
        super().__init__(cause, place, remedy)
        self.cause, self.place, self.remedy = cause, place, remedy

    def __str__(self) -> str:
        lines = [self.cause, self.place and f"Where: {self.place}", self.remedy]
        return "\n".join(line for line in lines if line)


class InputError(ExplainedError, ValueError):
    """The data or the settings are wrong."""

    status = 2


class CheckError(ExplainedError):
    """A result failed an independent check."""
