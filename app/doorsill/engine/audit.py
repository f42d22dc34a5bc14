"""The commands that read the audit log, a page at a time so that turns go on meanwhile."""

import asyncio
from pathlib import Path

from msgspec.json import Encoder
from msgspec.structs import replace

from doorsill.core.errors import ConfigError
from doorsill.core.files import replacing
from doorsill.core.language import tr
from doorsill.core.messages.audit import (
    CUT_SHORT,
    MOST_SHOWN,
    AuditRecord,
    ExportAudit,
    SearchAudit,
)
from doorsill.core.messages.base import handles
from doorsill.core.text import as_text
from doorsill.storage.audit import AuditLog, as_line


def _bounded(record: AuditRecord) -> AuditRecord:
    """A page of large writes would otherwise be hundreds of megabytes."""
    cut = {
        name: f"{text[:MOST_SHOWN]}…\n{tr(CUT_SHORT, count=f'{len(text):,}')}"
        for name, value in record.arguments.items()
        if len(text := as_text(value, indent=0)) > MOST_SHOWN
    }
    return replace(record, arguments=record.arguments | cut) if cut else record


class AuditCommands:
    def __init__(self, audit: AuditLog) -> None:
        self._audit = audit

    @handles(SearchAudit)
    async def search(self, command: SearchAudit) -> list[AuditRecord]:
        found: list[AuditRecord] = []
        for page in self._audit.pages(command.words, newest_first=True, before=command.before):
            found += map(_bounded, page[: command.limit])
            if len(found) >= command.limit:
                break
            await asyncio.sleep(0)
        return found[: command.limit]

    @handles(ExportAudit)
    async def export(self, command: ExportAudit) -> int:
        count, encoder = 0, Encoder()
        try:
            with replacing(Path(command.path)) as file:
                for page in self._audit.pages(command.words):
                    count += len(page)
                    file.write(encoder.encode_lines(list(map(as_line, page))))
                    await asyncio.sleep(0)
        except OSError as error:
            raise ConfigError(
                tr(
                    "{path} cannot be written: {cause}. Choose another place.",
                    path=command.path,
                    cause=error.strerror,
                )
            ) from error
        return count
