"""The API's errors, as exceptions."""

from __future__ import annotations

from typing import Any


class Error(Exception):
    """Its text is the server's sentence. `reason`, such as "MODEL_NOT_FOUND", is for programs."""

    def __init__(self, message: str, reason: str = "INTERNAL") -> None:
        super().__init__(message)
        self.reason = reason


class InvalidArgument(Error, ValueError):
    """The request is not valid, or the file is not a valid model."""


class NotFound(Error, LookupError):
    """There is no such model, node or backend."""


class PermissionDenied(Error):
    """The credentials are missing, unknown or not enough, or the path is outside the server's roots."""


class Unavailable(Error):
    """The server gave no answer in time."""


_BY_GRPC_CODE = {
    3: InvalidArgument,
    4: Unavailable,
    5: NotFound,
    7: PermissionDenied,
    14: Unavailable,
    16: PermissionDenied,
}


def from_json(error: dict[str, Any]) -> Error:
    """Takes an oplens.v1.Error."""
    return _BY_GRPC_CODE.get(error["code"], Error)(error["message"], error["reason"].replace("ERROR_REASON_", ""))
