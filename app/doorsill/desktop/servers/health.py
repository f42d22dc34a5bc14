"""The health check of Clovis WebSearch, which has a tool that reports on the service."""

import msgspec
from PySide6.QtWidgets import QWidget

from doorsill.core.language import tr, translated
from doorsill.core.messages.calls import Call, CallTool
from doorsill.core.text import as_text, one_line, visible
from doorsill.desktop.context import Context
from doorsill.desktop.engine_client import LatestCommand
from doorsill.desktop.kit.parts import Glyph
from doorsill.desktop.kit.widgets import button, label, row
from doorsill.desktop.servers.catalog import CatalogFeed

STATUS_TOOL = "websearch-search_status"


class HealthCheck(QWidget):
    """The tool runs only on a click, or straight after the user has added Clovis."""

    def __init__(self, context: Context, feed: CatalogFeed) -> None:
        super().__init__()
        self._context = context
        self._feed = feed
        self._checking = LatestCommand(context.engine, self)
        self._expected = ""
        self.words = label(role="muted", selectable=True, shrinks=True)
        self._glyph = Glyph(context.theme, "info")
        self.check_button = button(tr("Check health"), self.check, "quiet")
        self.setLayout(row(self._glyph, self.words, self.check_button, grow=[self.words]))
        self.hide()
        feed.changed.connect(self._follow)

    def expect(self, server: str) -> None:
        """Check this server as soon as it is ready and on show."""
        self._expected = server
        self._follow()

    def check(self) -> None:
        self._say("clock", tr("Checking the search service…"))
        command = CallTool(self._feed.server.name, STATUS_TOOL, {})
        self._checking.send(command, self._report, self._fail)

    def _follow(self) -> None:
        tools = self._feed.catalog.tools if self._feed.catalog else ()
        offered = any(tool.name == STATUS_TOOL for tool in tools)
        if offered == self.isHidden():
            self._say("info", tr("The search service has not been checked yet."))
            self.setVisible(offered)
        if offered and self._expected == self._feed.server.name:
            self._expected = ""
            self.check()

    def _say(self, glyph: str, words: str) -> None:
        self._checking.cancel()
        self._glyph.set_name(glyph)
        self.words.setText(visible(one_line(words, 300)))

    def _fail(self, message: str) -> None:
        self._say("warning", tr("The health check failed: {message}", message=message))

    def _report(self, call: Call) -> None:
        piece = next((piece for piece in call.pieces if piece.kind == "json"), None)
        match piece and msgspec.json.decode(self._context.reader.piece_bytes(piece.id)):
            case {"success": True, "data": {"tavily": {"healthy": True}} as data}:
                facts = [tr("Healthy: Tavily answers")]
                match data:
                    case {"guardrail": {"enabled": bool(enabled)}}:
                        facts.append(tr("guardrail on") if enabled else tr("guardrail off"))
                if version := data.get("server_version"):
                    facts.append(tr("version {version}", version=as_text(version, 0)))
                self._say("check", " · ".join(facts))
            case {"data": {"tavily": {"healthy": False} as tavily}}:
                cause = as_text(tavily.get("error") or tr("no cause given"), 0)
                self._say(
                    "warning",
                    tr("Clovis cannot reach Tavily ({cause}). Try again later.", cause=cause),
                )
            case {"error": error}:
                self._fail(as_text(error, 0))
            case _:
                self._fail(
                    translated(call.detail) or " ".join(piece.preview for piece in call.pieces)
                )
