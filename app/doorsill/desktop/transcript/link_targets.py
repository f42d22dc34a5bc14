"""The links that lead to something inside the chat: a citation, a footnote or a call's file."""

import re
from urllib.parse import unquote

from doorsill.core.messages.calls import Piece
from doorsill.core.messages.chats import SOURCE_LINK, Attachment, Citation, Message, Text
from doorsill.core.text import one_line, visible
from doorsill.desktop.kit.links import can_open, real_address
from doorsill.desktop.transcript.model import ChatModel
from doorsill.desktop.transcript.rows import FOOTNOTE_LINK, Prose, RowPosition
from doorsill.storage.reader import Reader

SEARCHED_MESSAGES = 200
SEARCHED_BYTES = 60_000  # Claude gets no more of a result at once.
PASSAGES_SHOWN = 3


def linked_note(model: ChatModel, place: RowPosition, url: str) -> tuple[RowPosition, str] | None:
    """The row that holds a footnote, and the note's text."""
    if not url.startswith(FOOTNOTE_LINK):
        return None
    definition = re.compile(rf"^ *\[\^{re.escape(url.removeprefix(FOOTNOTE_LINK))}\]:(.*)", re.M)
    for key, content in model.rows(place.position).items():
        if isinstance(content, Prose) and (found := definition.search(content.block.text)):
            return RowPosition(place.position, key), found[1].strip()
    return None


def linked_file(model: ChatModel, place: RowPosition, url: str) -> Piece | None:
    """The newest stored file of the name that ends the link. The link's path is never opened."""
    if can_open(url):
        return None
    name = _last_name(unquote(url))
    for position in range(place.position, place.position - SEARCHED_MESSAGES, -1):
        for call in reversed(message.calls if (message := model.message(position)) else ()):
            for piece in reversed(call.pieces):
                if piece.kind != "link" and name and _last_name(piece.title or piece.uri) == name:
                    return piece
    return None


def _last_name(path: str) -> str:
    return re.split(r"[/\\:]", path)[-1]


def citations_at(model: ChatModel, place: RowPosition, url: str) -> list[Citation]:
    """A web page may be cited many times under one address, and then this row's claims count."""
    message, content = model.message(place.position), model.content(place)
    parts = message.parts if message else ()
    found = [c for part in parts if isinstance(part, Text) for c in part.citations if c.link == url]
    text = content.block.text if isinstance(content, Prose) else ""
    return [cited for cited in found if f"{cited.claim} [[" in text] or found


def describe_citations(citations: list[Citation]) -> str:
    passages = list(dict.fromkeys(cited.passage for cited in citations if cited.passage))
    first = citations[0]
    place = first.source if first.link.startswith(SOURCE_LINK) else real_address(first.link)
    lines = [f"“{one_line(passage, 400)}”\n" for passage in passages[:PASSAGES_SHOWN]]
    return visible("\n".join([*lines, first.name, one_line(place, 300)]).strip())


def cited_piece(reader: Reader, model: ChatModel, place: RowPosition, url: str) -> Piece | None:
    """The newest stored file or result that is cited. A path that a server gave is never opened."""
    if not (url.startswith(SOURCE_LINK) and (citations := citations_at(model, place, url))):
        return None
    cited, named = citations[0], []
    for position in range(place.position, -1, -1):
        message = model.message(position)
        for piece in _pieces_in(message) if message else ():
            for part in (piece, *piece.converted):
                if cited.source and part.kind in ("text", "json"):
                    if cited.title.encode() in reader.piece_bytes(part.id, 0, SEARCHED_BYTES):
                        return piece
                elif not cited.source and part.title[:200] == cited.title:
                    named.append((piece, part))
    if len(named) > 1:  # Two versions of a file may have one name.
        words = cited.passage.removesuffix("…").split()
        for piece, part in named:
            text = reader.piece_bytes(part.text_id or part.id)
            if all(word.encode() in text for word in words):
                return piece
    return named[0][0] if named else None


def _pieces_in(message: Message) -> list[Piece]:
    attached = [part.piece for part in message.parts if isinstance(part, Attachment)]
    return attached + [piece for call in message.calls for piece in call.pieces]
