"""The tool with which Claude searches and reads reference files that are too long to send."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from heapq import nlargest
from math import log

from doorsill.claude.own_tools import READ_REFERENCE
from doorsill.consent.masking import Masker
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.content import text_content
from doorsill.core.language import tr
from doorsill.core.messages.calls import DOORSILL, Call
from doorsill.core.messages.servers import Tool
from doorsill.engine.calls.providers import ToolProvider, ToolResult
from doorsill.servers.protocol.timeouts import ReportProgress
from doorsill.storage.project_reader import ProjectReader
from doorsill.storage.search import folded

PAGE_CHARACTERS = 12_000
PASSAGE_CHARACTERS = 1200
MOST_PASSAGES = 8
MOST_WORDS = 20


class ReferenceProvider(ToolProvider):
    """Reads reference files without consent, because the user added them for Claude to read."""

    tool = Tool(DOORSILL, READ_REFERENCE["name"], {"inputSchema": READ_REFERENCE["input_schema"]})

    def __init__(self, projects: ProjectReader, masker: Masker) -> None:
        self._projects = projects
        self._masker = masker

    async def call(self, call: Call, _: ReportProgress) -> ToolResult:
        project = self._projects.of_chat(call.chat)
        texts = self._projects.texts(project.id) if project else {}
        name, query = call.arguments.get("file"), call.arguments.get("query")
        if name and name not in texts:
            raise DoorsillError(
                tr("There is no such file. The files are: {texts}.", texts=", ".join(texts))
            )
        if not (name or query):
            raise DoorsillError(tr("Give a query to search for, or a file to read."))
        offset = int(call.arguments.get("offset", 0))

        def answer() -> str:
            # The whole text is masked, as a cut could fall in the middle of a secret.
            masked = {key: self._masker.mask(texts[key]) for key in ([name] if name else texts)}
            return search(masked, query) if query else _page(masked[str(name)], offset)

        return ToolResult({}, [text_content(await asyncio.to_thread(answer))], is_excerpt=True)


# English: Claude reads this.
def search(texts: Mapping[str, str], query: str) -> str:
    """The passages that hold most of the words, in any case. Rare words count more."""
    words = list(dict.fromkeys(re.findall(r"\w+", folded(query))))[:MOST_WORDS]
    found = []
    for name, text in texts.items():
        for offset, passage in _passages(text):
            plain = folded(passage)
            if held := [word for word in words if word in plain]:
                found.append((name, offset, passage, held))
    if not found:
        return "No passage holds any of these words. Try others, or read a file."
    counts = Counter(word for *_, held in found for word in held)
    weights = {word: log(1 + len(found) / count) for word, count in counts.items()}
    best = nlargest(MOST_PASSAGES, found, key=lambda hit: sum(weights[word] for word in hit[3]))
    hits = (f"[{name}, offset {offset}]\n{passage.strip()}" for name, offset, passage, _ in best)
    return "\n\n".join((f"The best {len(best)} of {len(found)} matching passages:", *hits))


def _passages(text: str) -> Iterator[tuple[int, str]]:
    """Each passage ends at a line's end or else at a space, where there is one."""
    start = 0
    while start < len(text):
        end = start + PASSAGE_CHARACTERS
        if end < len(text):
            middle = start + PASSAGE_CHARACTERS // 2
            end = text.rfind("\n", middle, end) + 1 or text.rfind(" ", middle, end) + 1 or end
        yield start, text[start:end]
        start = end


def _page(text: str, offset: int) -> str:
    if offset >= len(text):
        raise DoorsillError(tr("That file ends at offset {offset}.", offset=len(text)))
    end = offset + PAGE_CHARACTERS
    # English: Claude reads this.
    rest = f"[To read on, use offset={end} of {len(text)}.]" if end < len(text) else "[The end.]"
    return f"{text[offset:end]}\n{rest}"
