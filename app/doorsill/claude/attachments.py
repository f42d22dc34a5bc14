"""The API's limits on what the user attaches, and the blocks that carry it."""

# English file: its text is written for Claude.

import mimetypes

from doorsill.claude.outside_text import defanged
from doorsill.claude.results import encoded_block, pdf_block, text_block
from doorsill.core.formats.content import Content
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import SCRIPT_TOOL

MAX_TEXT_BYTES = 2_000_000  # about half of the largest context
MAX_PDF_BYTES = 20_000_000  # Base64 adds a third, and the result must fit in a prompt.
MAX_PDF_PAGES = 600
MAX_PROMPT_BYTES = 30_000_000  # Some platforms take only 32 MB a request.


def upload_type(content: Content) -> str:
    return content.mime or mimetypes.guess_type(content.title)[0] or "application/octet-stream"


def blocks_of(content: Content) -> list[JsonObject]:
    """The blocks for an attachment that `DocumentReader` has read."""
    blocks = []
    for part in content.converted:
        if part.kind == "image":  # An image block has no title of its own.
            blocks.append(text_block(defanged(f"[{part.title[:500]}]")))
        blocks.append(_block(part))
    return blocks or [_block(content)]


def outline_blocks(name: str, outline: str) -> list[JsonObject]:
    """A large table as a sample, which is outside text, and a pointer for a script."""
    pointer = (
        f"[That table is too large to send, so you have only its first and last rows. In "
        f"{SCRIPT_TOOL}, await load_rows({name!r}, sheet) gives all the rows of a sheet.]"
    )
    return [_block(Content("text", outline.encode(), title=name)), text_block(defanged(pointer))]


def _block(content: Content) -> JsonObject:
    name = (content.title or content.uri or "Attachment")[:200]
    if content.kind == "image":
        return encoded_block("image", content.mime, content.data)
    if content.kind == "link":
        return text_block(defanged(f"Link to a resource: {name} <{content.uri}>"))
    if content.kind == "file":
        return pdf_block(name, content.data)
    text = content.data.decode()
    source = {
        "type": "text",
        "media_type": "text/plain",
        "data": text if text.strip() else "(empty)",
    }
    return {"type": "document", "source": source, "title": name}
