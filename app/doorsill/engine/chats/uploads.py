"""Files that a chat keeps at Anthropic: each is recorded, expires, and goes with its chat."""

import re

from doorsill.claude import attachments
from doorsill.core.formats.content import Content
from doorsill.core.messages.base import JsonObject
from doorsill.engine.account import Accounts
from doorsill.storage.audit import AuditLog
from doorsill.storage.database import Database
from doorsill.storage.uploads import UploadStore

# The longest that the API allows, because a chat that outlives its upload loses the file.
KEPT_DAYS = 90
_NOT_IN_A_NAME = re.compile(r'[<>:"|?*\\/\x00-\x1f]')


class Uploads:
    def __init__(self, database: Database, accounts: Accounts) -> None:
        self._store = UploadStore(database)
        self._audit = AuditLog(database)
        self._accounts = accounts

    def are_offered(self) -> bool:
        return "files" not in self._accounts.settings.route().lacks

    async def upload(self, chat: str, content: Content) -> JsonObject:
        """Returns the block that puts the file into the chat's container."""
        client = await self._accounts.client()
        name = _NOT_IN_A_NAME.sub("_", content.title)[-255:] or "attachment"
        about = {"name": name, "bytes": len(content.data), "kept_days": KEPT_DAYS}
        record = self._audit.record("upload", "Anthropic", "", about, decided_by="user", chat=chat)
        with self._audit.concluding(record):
            mime = attachments.upload_type(content)
            file = await client.upload(name, content.data, mime, KEPT_DAYS * 86_400)
            self._store.add(chat, file)
        return {"type": "container_upload", "file_id": file}

    async def delete_unused(self) -> None:
        """Delete the files of deleted chats. After a `DoorsillError` the rest stay listed."""
        unused = self._store.unused()
        for file in unused if unused and self.are_offered() else ():
            await (await self._accounts.client()).delete_file(file)
            self._store.remove(file)
            about = {"file": file}
            self._audit.record(
                "upload", "Anthropic", "", about, decided_by="user", outcome="deleted"
            )
