"""A strict stand-in for Claude's API on loopback. `ClaudeApi` says how to drive it.

Its rules come from Anthropic's documentation, the SDK's types and public error reports.
None was checked against the live API.
"""

from helpers.claude_api.api import ClaudeApi
from helpers.claude_api.errors import Failure
from helpers.claude_api.replies import (
    Reply,
    recording,
    recording_names,
    server_tool_use,
    text,
    thinking,
    tool_use,
)

__all__ = [
    "ClaudeApi",
    "Failure",
    "Reply",
    "recording",
    "recording_names",
    "server_tool_use",
    "text",
    "thinking",
    "tool_use",
]
