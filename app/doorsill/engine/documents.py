"""The one path on which attachments, resources and tool results become what Claude reads."""

import asyncio
import html
import json
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from doorsill.claude.attachments import MAX_PDF_BYTES, MAX_PDF_PAGES, MAX_TEXT_BYTES
from doorsill.claude.results import MAX_IMAGES, MAX_RESULT_PAGES, UNNAMED, encoded_block, pdf_block
from doorsill.consent.masking import Masker, mask_keys
from doorsill.core.errors import ConfigError, DoorsillError
from doorsill.core.formats.attachments import PDF, is_large_table
from doorsill.core.formats.content import Content, text_content
from doorsill.core.language import marked, tr
from doorsill.core.worker.client import JobFailed, Worker
from doorsill.documents.kinds import kind_of
from doorsill.documents.outlines import outline_of
from doorsill.documents.parts import (
    LEFT_TO_CODE,
    MAX_SECONDS,
    Cause,
    Conversion,
    FilePart,
    TableSample,
    Unreadable,
    cause_of_unknown,
    statement,
    statement_with_advice,
    text_tokens,
)

_MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_JOB_CAUSES: dict[str, Cause] = {"time": "time", "memory": "memory", "crash": "damaged"}
_HIDES_SECRET = marked(
    "{name} holds one of your secrets or a protected file, which Doorsill cannot hide in it. "
    "Attach a copy without that."
)
_NOT_SEARCHED = marked(
    "{name} is too large or damaged to be searched for secrets. Attach a part of it."
)


class DocumentReader:
    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._worker = Worker()

    async def read_attachment(self, content: Content) -> Content:
        """Raises `ConfigError` for a file that nothing could read.

        A file that only Claude's code could read comes back with a `problem`.
        """
        content = self._with_masked_names(content)._replace(
            converted=(), problem="", text="", outline=""
        )
        if content.kind == "link":
            return content
        name = content.title or content.uri or tr("The attachment")
        try:
            content = await self._read(content, name, is_result=False)
            _check_limits(content)
        except Unreadable as error:
            words = statement_with_advice(error.cause, name)
            if error.cause not in LEFT_TO_CODE:
                raise ConfigError(words) from None
            content = content._replace(problem=words, converted=(), tokens=0)
        return await self.without_hidden_secrets(content)

    async def without_hidden_secrets(self, content: Content) -> Content:
        """A document gives way to its text if a part that the text leaves out holds a secret.

        Raises `ConfigError` if such a file has no text to send in its place.
        """
        if content.kind != "file" or content.mime == PDF:
            return content
        try:
            if not await self._worker.run(
                "doorsill.documents.originals:hides_secret",
                *(content.title, content.data, self._masker.secrets),
                returns=bool,
                seconds=MAX_SECONDS,
            ):
                return content
            refusal = _HIDES_SECRET
        except JobFailed:
            refusal = _NOT_SEARCHED
        if not content.converted:
            raise ConfigError(refusal.format(name=content.title))
        return content.converted[0]._replace(
            title=content.title, uri=content.uri, tokens=content.tokens, converted=content.converted
        )

    async def read_result(self, contents: Sequence[Content]) -> list[Content]:
        """A tool's result. The user keeps each original, and a `problem` is worded for Claude."""
        read, pictures = [], 0
        for content in contents:
            pictures += content.kind == "image" and content.for_claude
            is_file = content.kind in ("image", "file") or (content.uri and content.kind == "text")
            is_spare = content.kind == "image" and (content.block or pictures > MAX_IMAGES)
            if is_file and content.data and content.for_claude and not is_spare:
                try:
                    content = await self._read(content, content.title or UNNAMED, is_result=True)
                except Unreadable as error:
                    # English: Claude reads this.
                    content = content._replace(problem=statement(error.cause, "It"))
            read.append(content)
        return read

    async def with_outline(self, content: Content) -> Content:
        """Give a large table its outline. One whose rows cannot be read stays as it is."""
        if not is_large_table(content):
            return content
        try:
            samples = await self._worker.run(
                "doorsill.documents.tables:samples_of",
                *(content.data, content.title),
                returns=dict[str, TableSample],
                seconds=MAX_SECONDS,
            )
        except DoorsillError as error:
            logging.getLogger(__name__).info("A table got no outline: %s", error)
            return content
        return content._replace(outline=outline_of(samples, self._masker.mask))

    async def read_rows(self, data: bytes, name: str, sheet: str | None) -> list[list[Any]]:
        rows = await self._worker.run(
            "doorsill.documents.tables:rows_of",
            *(data, name, sheet),
            returns=list[list[Any]],
            seconds=MAX_SECONDS,
        )
        return await asyncio.to_thread(self._masker.mask, rows)

    def holds_secret(self, content: Content) -> bool:
        """Whether a secret that Doorsill has learnt of since the conversion is in its text."""
        texts = [part.text for part in (content, *content.converted)]
        texts += [part.data.decode() for part in content.converted if part.kind in ("text", "json")]
        return any(self._masked_markdown(text) != text for text in texts)

    async def close(self) -> None:
        await asyncio.to_thread(self._worker.close)

    async def _read(self, content: Content, name: str, *, is_result: bool) -> Content:
        conversion = await asyncio.to_thread(_convert_simple, content, name)
        if conversion is None:
            try:
                conversion = await self._worker.run(
                    "doorsill.documents.convert:convert",
                    *(name, content.data, MAX_RESULT_PAGES if is_result else 0),
                    returns=Conversion,
                    seconds=MAX_SECONDS,
                )
            except JobFailed as failure:
                raise Unreadable(_JOB_CAUSES[failure.cause]) from None
        if conversion.cause:
            raise Unreadable(conversion.cause)
        if sum(part.pages for part in conversion.parts) > MAX_PDF_PAGES and not is_result:
            raise Unreadable("pages")
        return await asyncio.to_thread(self._assemble, content, conversion.parts, is_result)

    def _assemble(self, original: Content, parts: list[FilePart], is_result: bool) -> Content:
        kind = kind_of(original.data, original.title)
        is_text = kind in ("text", "binary")
        keys = is_result and original.kind == "file"  # A result's own text is masked already.
        masked = [self._masked(part, is_converted=not is_text, keys=keys) for part in parts]
        converted = tuple(_with_block(part) if is_result else part for part, _ in masked)
        first = converted[0]._replace(
            title=original.title, uri=original.uri, for_claude=original.for_claude
        )
        tokens = 0 if is_result else sum(content.tokens for content in converted)
        first = first._replace(tokens=tokens)
        if kind == "picture" and is_result:
            return first._replace(data=original.data)
        if len(parts) == 1 and (is_text or (parts[0].kind != "text" and not is_result)):
            return first
        if any(had_secret for _, had_secret in masked):
            # The original cannot be masked, so it is neither stored nor uploaded.
            return first._replace(converted=converted)
        mime = PDF if kind == "pdf" else "" if original.mime == PDF else original.mime
        return original._replace(kind="file", mime=mime, converted=converted, tokens=tokens)

    def _masked(self, part: FilePart, *, is_converted: bool, keys: bool) -> tuple[Content, bool]:
        """The part as Claude gets it, and whether it held a secret."""
        title = self._masker.mask(part.title)
        if part.kind == "image":
            return Content("image", part.data, part.mime, title, tokens=part.tokens), False
        text = part.text if part.kind == "pdf" else part.data.decode()
        masked = self._masked_markdown(text) if is_converted else self._masker.mask(text)
        if keys and mask_keys(plain := _MARKDOWN_ESCAPE.sub(r"\1", masked)) != plain:
            masked = mask_keys(plain if is_converted else masked)
        if part.kind == "pdf" and masked == text:
            return Content("file", part.data, PDF, title, tokens=part.tokens, text=text), False
        content = text_content(masked, title)
        return content._replace(tokens=text_tokens(content.data)), masked != text

    def _masked_markdown(self, text: str) -> str:
        """Markdown's escapes can stand in the middle of a secret. If they do, they are removed."""
        masked = self._masker.mask(text)
        plain = _MARKDOWN_ESCAPE.sub(r"\1", masked)
        for form in (plain, html.unescape(plain)):
            if form != masked and self._masker.finds_secret(form):
                return self._masker.mask(form)
        return masked

    def _with_masked_names(self, content: Content) -> Content:
        mask = self._masker.mask
        return content._replace(title=mask(content.title), uri=mask(content.uri))


def _convert_simple(content: Content, name: str) -> Conversion | None:
    """Unicode text and everyday pictures are bounded by their size, and need no worker."""
    if not content.data:
        return Conversion([FilePart("text", name, b"")]) if content.uri else Conversion([], "empty")
    kind = kind_of(content.data, name)
    if kind == "picture" or (content.kind == "image" and kind in ("text", "binary")):
        from doorsill.documents.pictures import picture_part

        return Conversion([picture_part(name, content.data)])
    if kind in ("text", "binary") and content.kind in ("text", "json"):
        return Conversion([FilePart("text", name, content.data)])
    if kind == "text":
        with suppress(UnicodeDecodeError):
            text = content.data.decode(json.detect_encoding(content.data))
            return Conversion([FilePart("text", name, text.encode(errors="replace"))])
    if kind == "binary":
        return Conversion([], cause_of_unknown(name))
    return None


def _with_block(part: Content) -> Content:
    if part.kind == "image":
        return part._replace(block=encoded_block("image", part.mime, part.data))
    return part._replace(block=pdf_block(part.title, part.data)) if part.kind == "file" else part


def _check_limits(content: Content) -> None:
    parts = content.converted or (content,)
    text = sum(len(part.data) for part in parts if part.kind in ("text", "json"))
    if text > MAX_TEXT_BYTES:
        raise Unreadable("long_text")
    if sum(len(part.data) for part in parts) - text > MAX_PDF_BYTES:
        raise Unreadable("large")
