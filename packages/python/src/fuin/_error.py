from collections.abc import Mapping
from typing import Any, ClassVar


class FuinError(Exception):
    """A refusal or a failure. Its message gives the cause, and what to do next."""

    _by_code: ClassVar[dict[str, type["FuinError"]]] = {}

    def __init_subclass__(cls) -> None:
        FuinError._by_code.setdefault(cls.__name__, cls)

    def __init__(self, message: str, code: str | None = None, signature: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or type(self).__name__
        """One of Fuin's stable codes, or the name that another program or server gave."""
        self.signature = signature
        """The transaction that was sent before the failure, if there was one."""


def error_from(failure: Mapping[str, Any]) -> FuinError:
    """The exception for an error as Fuin writes it in JSON."""
    kind = FuinError._by_code.get(failure["code"], FuinError)
    return kind(failure["message"], failure["code"], failure.get("signature"))
