"""How a part of the engine above the gate hears of calls."""

from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import Call
from doorsill.core.messages.servers import Tool


class CallObserver:
    """Is told of each stage of a call. This base class ignores them all."""

    def written(self, chat: str, part: int, tool: Tool, fragment: str) -> None:
        """Claude has written more of a call's arguments. Nobody has allowed that call yet."""

    def reply_ended(self, chat: str) -> None:
        """No more is written, whether or not the reply is whole."""

    def began(self, call: Call, tool: Tool) -> None:
        """The gate has allowed the call."""

    def answered(self, call: Call, result: JsonObject) -> None:
        """The result is in MCP's own spelling, with secrets masked."""

    def changed(self, call: Call) -> None:
        """The call's new state is stored."""
