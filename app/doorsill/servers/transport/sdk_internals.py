"""All that Doorsill uses of the MCP SDK's private names and message texts.

WORKAROUND: mcp 2.4.1 has no public way to tell these cases apart. Its version is pinned exactly,
and test_sdk_internals.py provokes each case in the real SDK.
"""

# English file: its strings are the SDK's own.

import re
from typing import TYPE_CHECKING

from mcp.shared._per_request_error import PerRequestError

if TYPE_CHECKING:
    from mcp.extensions.skills.types import Skill

__all__ = ["PerRequestError"]  # Raised in an HTTP hook, it fails one request and not the transport.

# The SDK makes these messages up for an HTTP error whose body is not JSON-RPC.
BARE_HTTP_ERRORS = ("Not Found", "Session terminated", "Server returned an error response")
STREAM_FAILED = "SSE stream failed"
TOO_LARGE = "exceed"  # after STREAM_FAILED
TOO_DEEP = "recursion limit exceeded"
# A `ConnectionClosedError` with any other message concerns the stream of one request alone.
CONNECTION_CLOSED = "Connection closed"


def published_issuer(error: Exception) -> str:
    """The name that an issuer's metadata gave, if the SDK refused the metadata for that name."""
    found = re.search(
        r"^The metadata for .* has a different issuer, '(https?://[!#-&(-\[\]-~]+)'$", str(error)
    )
    return found[1] if found else ""


def resolve_skill_file(entry: "Skill", path: str) -> str:
    """The address of a skill's file. Raises `ValueError` if the entry does not list it."""
    from mcp.extensions.skills._verification import resolve_file

    return resolve_file(entry, path, allow_dynamic=True)


def verify_skill_file(entry: "Skill", uri: str, data: bytes) -> None:
    """Raises `ValueError` unless the size, the digest and the front matter fit the entry."""
    from mcp.extensions.skills._verification import verify_file

    verify_file(entry, uri, data, allow_dynamic=True)
