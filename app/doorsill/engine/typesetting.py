"""The commands that draw a reply's figures and write its tables and documents, in a worker."""

import asyncio

from doorsill.core.errors import DoorsillError
from doorsill.core.language import tr
from doorsill.core.messages.base import handles
from doorsill.core.messages.exports import ExportFormat, Section
from doorsill.core.messages.typesetting import ConvertTable, Drawing, Figure, Typeset
from doorsill.core.worker.client import JobFailed, Worker

FIGURE_SECONDS = 10.0
DOCUMENT_SECONDS = 120.0
MEMORY_BYTES = 600_000_000


class Typesetter:
    """Draws in a worker of its own, so that a formula never waits for a long attachment."""

    def __init__(self) -> None:
        self._worker = Worker(MEMORY_BYTES)

    @handles(Typeset)
    async def typeset(self, command: Typeset) -> Drawing:
        try:
            return await self._worker.run(
                "doorsill.typesetting.figures:draw",
                command.figure,
                command.font_pixels,
                command.pixel_ratio,
                command.dark,
                returns=Drawing,
                seconds=FIGURE_SECONDS,
            )
        except JobFailed as error:
            return Drawing(b"", 0, 0, problem=str(error))

    @handles(ConvertTable)
    async def convert_table(self, command: ConvertTable) -> bytes:
        function = "doorsill.typesetting.spreadsheets:convert_table"
        return await self._worker.run(function, command.markdown, command.format, returns=bytes)

    async def document(self, title: str, sections: list[Section], kind: ExportFormat) -> bytes:
        """Each figure is a job of its own, so that one which fails is only shown as its source."""
        texts = [section.text for section in sections if section.kind == "markdown"]
        try:
            figures = await self._worker.run(
                "doorsill.exports.files:figures_of",
                texts,
                returns=list[Figure],
                seconds=DOCUMENT_SECONDS,
            )
            drawn = [
                (figure, await self.typeset(Typeset(figure, 16, 3, False))) for figure in figures
            ]
            return await self._worker.run(
                "doorsill.exports.files:write",
                *(title, sections, drawn, kind),
                returns=bytes,
                seconds=DOCUMENT_SECONDS,
            )
        except JobFailed as error:
            raise DoorsillError(
                tr(
                    "Nothing was exported. {error} Export single answers, or the chat as Markdown.",
                    error=error,
                )
            ) from error

    async def close(self) -> None:
        await asyncio.to_thread(self._worker.close)
