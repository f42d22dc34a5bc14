"""What a connection needs from the way that its messages travel."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from doorsill.core.errors import DoorsillError


@dataclass
class Delivery:
    """What the transport found out about one request, which the SDK does not pass on."""

    probe: bool = False  # it does nothing, so only the session can be at fault
    sent: bool = False
    status: int = 0  # of the HTTP reply
    in_session: bool = False
    too_large: bool = False
    error_body: bytes = b""  # the start of it, where the SDK reads it


# The SDK carries the sender's context into its HTTP tasks.
DELIVERY: ContextVar[Delivery | None] = ContextVar("delivery", default=None)


class Transport(Protocol):
    kind: str  # "stdio", "http" or "sse"
    on_doubt: Callable[[], None]  # called when the server may have gone

    def open(self) -> AbstractAsyncContextManager[tuple[Any, Any]]:
        """The SDK's pair of streams, to read and to write."""

    def why_closed(self) -> str: ...

    def explain(self, error: Exception, delivery: Delivery) -> DoorsillError | None:
        """The failure, where it lies in the transport."""
