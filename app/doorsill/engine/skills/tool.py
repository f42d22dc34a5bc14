"""The tool with which Claude loads a skill, or one of its files."""

import asyncio
import posixpath
from contextlib import suppress
from difflib import get_close_matches
from mimetypes import guess_type

from doorsill.claude.own_tools import LOAD_SKILL
from doorsill.consent.masking import Masker, mask_keys
from doorsill.core.errors import DoorsillError
from doorsill.core.formats.content import Content, binary_content, text_content
from doorsill.core.formats.text_encoding import decode_text
from doorsill.core.language import tr
from doorsill.core.messages.calls import DOORSILL, Call
from doorsill.core.messages.servers import Tool
from doorsill.core.messages.skills import SKILL_FILE, Skill
from doorsill.engine.calls.providers import ToolProvider, ToolResult
from doorsill.engine.skills.in_chat import ChatSkills, SkillContexts, introduction
from doorsill.engine.skills.served_loader import ServedLoader
from doorsill.servers.owner import calling_chat
from doorsill.servers.protocol.timeouts import ReportProgress


class SkillProvider(ToolProvider):
    """Loads a skill without a grant, since the user added it or is asked before it is read."""

    tool = Tool(DOORSILL, LOAD_SKILL["name"], {"inputSchema": LOAD_SKILL["input_schema"]})
    only_reads = False  # It may ask, and a server's skill changes what the next call needs.

    def __init__(self, contexts: SkillContexts, loader: ServedLoader, masker: Masker) -> None:
        self._contexts = contexts
        self._loader = loader
        self._masker = masker

    async def call(self, call: Call, _: ReportProgress) -> ToolResult:
        skills = self._contexts.of_turn(call.chat)
        async with skills.loading:  # One reply may load a skill and then read a file of it.
            return await self._load(call, skills)

    async def _load(self, call: Call, skills: ChatSkills) -> ToolResult:
        skill = _find(skills, call.arguments["name"].strip().removeprefix("/"))
        file = call.arguments.get("file") or SKILL_FILE
        is_load = posixpath.normpath(file) == SKILL_FILE
        if skill.kind == "server":
            calling_chat.set(call.chat)
            server = next(server for server in skills.servers() if server.name == skill.origin)
            if is_load:
                data, files = await self._loader.load(call, server, skill)
            else:
                data = await self._loader.read(call, server, skill, file)
        elif is_load:
            text, files = await skills.instructions(skill)
            data = text.encode()
        else:
            data = await skills.file(skill, file)
        contents = [await asyncio.to_thread(self._content, data, file)]
        if is_load or skill.kind == "server":
            note = self._masker.mask(introduction(skill, files if is_load else ()))
            contents.insert(0, text_content(note))
        return ToolResult({}, contents, source=skill.origin if skill.kind == "server" else "")

    def _content(self, data: bytes, file: str) -> Content:
        title = posixpath.basename(file)
        is_text = b"\0" not in data or data.startswith((b"\xff\xfe", b"\xfe\xff"))
        if is_text and not data.startswith(b"%PDF"):
            with suppress(UnicodeDecodeError):
                text = self._masker.mask(mask_keys(decode_text(data)[0]))
                # English: Claude reads this.
                return text_content(text if text.strip() else "(The file is empty.)", title)
        return binary_content(data, guess_type(title)[0] or "", title)


def _find(skills: ChatSkills, name: str) -> Skill:
    known = skills.all()
    for skill in sorted(known, key=lambda skill: bool(skill.problem)):
        by_address = skill.kind == "server" and name == f"{skill.origin}:{skill.location}"
        if skill.name != name and not by_address:
            continue
        if skill.problem or not skill.on:
            raise DoorsillError(
                tr(
                    "{name} cannot be used. {problem}",
                    name=name,
                    problem=skill.problem or tr("It is switched off."),
                )
            )
        if skill.manual and not skills.library.store.was_picked(skills.chat, skill.name):
            raise DoorsillError(tr("Only the user may pick {name}, by typing /{name}.", name=name))
        return skill
    for server in skills.servers():  # A server need not list every skill that it has.
        if name.startswith(f"{server.name}:") and name.endswith(f"/{SKILL_FILE}"):
            return Skill(name, "", "server", server.name, name.removeprefix(f"{server.name}:"))
    names = [skill.name for skill in skills.usable() if not skill.manual]
    similar = [n for n in names if n.endswith(f":{name}")] or get_close_matches(name[:200], names)
    hint = tr("Did you mean {names}?", names=" or ".join(similar)) if similar else ""
    if name.endswith(SKILL_FILE):
        hint = tr("Put its server's name and a colon before an address.")
    raise DoorsillError(f"{tr('There is no skill named {name}.', name=name)} {hint}".rstrip())
