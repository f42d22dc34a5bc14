"""Tool results as blocks that the API accepts. This happens once; the user keeps the original."""

# English file: its text is written for Claude.

import base64
from collections.abc import Iterable

from doorsill.claude.images import fit_image
from doorsill.claude.own_tools import READ_MORE
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.attachments import PDF
from doorsill.core.formats.content import Content
from doorsill.core.messages.base import JsonObject
from doorsill.core.text import byte_size

# About 15,000 tokens: what one result, or one more page of it, may add to a chat.
PAGE_BYTES = 60_000
MAX_IMAGES = 10
MAX_BLOCKS = 200
# Of a longer PDF, Claude gets the text alone, which it can read one excerpt at a time.
MAX_RESULT_PAGES = 10
MAX_PDFS = 3
UNNAMED = "file"


def text_block(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def encoded_block(kind: str, mime: str, data: bytes) -> JsonObject:
    source = {"type": "base64", "media_type": mime, "data": base64.b64encode(data).decode()}
    return {"type": kind, "source": source}


def pdf_block(title: str, data: bytes) -> JsonObject:
    return encoded_block("document", PDF, data) | {"title": title[:200]}


def refusal(reason: str) -> JsonObject:
    """The body of a `tool_result` for a call that gave no result."""
    return {"content": [text_block(reason)], "is_error": True}


def excerpt(data: bytes, piece: int, offset: int, total: int) -> str:
    """`data`, which starts at `offset`, and where to read on. No character is split or lost."""
    text = data.decode(errors="ignore")
    end = offset + len(data)
    if end >= total:
        return text
    end = offset + data.rfind(text[-1:].encode()) + len(text[-1:].encode()) if text else offset
    return (
        f"{text}\n[Excerpt: bytes {offset:,} to {end:,} of {total:,}. For more, call "
        f"{READ_MORE['name']} with result={piece} and offset={end}.]"
    )


def parts_for_claude(content: Content) -> list[Content]:
    """What was converted out of a file, each part with its address, or else the item itself."""
    name = content.title or UNNAMED
    parts = content.converted
    return [p._replace(uri=content.uri + p.title.removeprefix(name)) for p in parts] or [content]


def answer(contents: Iterable[tuple[int, Content]], *, failed: bool) -> JsonObject:
    """The body of a `tool_result`, from each stored piece's id and content."""
    blocks: list[JsonObject] = []
    room, images, pdfs = PAGE_BYTES, 0, 0
    contents = list(contents)
    wanted = [(piece, content) for piece, content in contents if content.for_claude]
    for piece, content in wanted[:MAX_BLOCKS]:
        if content.kind == "image" and not failed and images < MAX_IMAGES:
            images += 1
            blocks.append(content.block or _image(content))
        elif content.kind == "file" and content.block and not failed and pdfs < MAX_PDFS:
            pdfs += 1
            blocks.append(content.block)
        elif content.kind in ("image", "file"):
            blocks.append(_left_out(content, "only the user can open it"))
        else:
            head = content.data[: max(room, 0)]
            room -= len(head)
            text = excerpt(head, piece, 0, len(content.data))
            if content.kind == "link":
                text = f"Link to a resource: {content.title[:500]} <{content.uri[:2000]}> {text}"
            elif content.uri:
                text = f"Resource <{content.uri[:2000]}>:\n{text}"
            if text.strip():
                blocks.append(text_block(text))
    if rest := wanted[MAX_BLOCKS:]:
        blocks.append(
            text_block(
                f"[{len(rest):,} more items are left out. To read one, call {READ_MORE['name']} "
                f"with a result from {rest[0][0]} to {rest[-1][0]} and offset=0.]"
            )
        )
    if contents and not wanted:
        blocks = [text_block("[The server marked all of this result for the user alone.]")]
    if not blocks:
        blocks = [text_block("The tool failed and gave no reason." if failed else "(no output)")]
    return {"content": blocks, "is_error": True} if failed else {"content": blocks}


def _image(content: Content) -> JsonObject:
    if content.problem:
        return _left_out(content, "it could not be read")
    try:
        return encoded_block("image", *fit_image(content.data))
    except DoorsillError as error:
        return _left_out(content, str(error))


def _left_out(content: Content, why: str) -> JsonObject:
    name = " ".join(filter(None, (content.uri[:2000], content.mime[:100]))) or "data"
    said = f"The result holds {name}, {byte_size(len(content.data))}: {why}. {content.problem}"
    return text_block(f"[{said.rstrip()}]")
