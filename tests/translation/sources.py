"""Finding the marked texts in the source, and the texts that should have been marked."""

import ast
import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import click

from translation.areas import APP, CHECKOUT, files_of

# For each function, what its leading arguments are: a context, a text or a plural.
MARKERS = {"tr": "t", "marked": "t", "tr_plural": "tp", "tr_in": "ct"}
CLICK_MARKERS = {"_": "t", "ngettext": "tp"}
DIRECTORY_KEYS = {"title", "category", "summary", "maker", "data", "bring", "description", "help"}
NOT_SHOWN = re.compile(
    r"(log|logger|logging\.getLogger\(.*\)|re)\.\w+|.*\.(execute\w*|setObjectName|setStyleSheet"
    r"|setShortcut|startswith|endswith|removeprefix|removesuffix|strftime)|TypeVar|QKeySequence"
    r"|AssertionError|NotImplementedError|cast|getattr|hasattr"
)
PROSE = re.compile(
    r"[A-Za-z’']{2,}[,.:]? [a-z’']{2,}|^&?[A-Z][a-z&-]+[.…:?!]?( |$)|\{\} [a-z]{3,}|[a-z]{3} \{\}"
)
CODE = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|PRAGMA|WHERE|FROM|AND|JOIN) ")
KEYS = re.compile(r"(Ctrl|Alt|Shift|Meta)\+\S+")


class Marked(NamedTuple):
    text: str
    plural: str = ""
    context: str = ""


@cache
def survey(area):
    """The area's marked texts, each with its file, and its faults as `file:line: what`."""
    texts, faults = {}, []
    for path in files_of(area):
        scan = _Scan(path, path.relative_to(APP).as_posix(), MARKERS)
        texts = scan.texts | texts
        faults += scan.faults
    if area == "terminal":
        for path in sorted(Path(click.__file__).parent.glob("*.py")):
            texts |= _Scan(path, f"click/{path.name}", CLICK_MARKERS).texts
    if area == "core":
        listings = json.loads((CHECKOUT / "resources/directory.json").read_bytes())
        for item in [*listings, *(b for one in listings for b in one.get("blanks", ()))]:
            for key in sorted(item.keys() & DIRECTORY_KEYS):
                if item[key]:
                    texts.setdefault(Marked(item[key]), "resources/directory.json")
            for step in item.get("steps", ()):
                texts.setdefault(Marked(step), "resources/directory.json")
    if area == "services":
        texts |= {Marked(text, context="own tool"): "notes/" for text in _words_of_own_tools()}
    return texts, faults


def _words_of_own_tools():
    from doorsill.engine.calls.providers import RESOURCE_TOOLS
    from doorsill.notes.folders import Folders
    from doorsill.notes.server import NotesServer

    async def ask(server):
        tools, prompts = await server.list_tools(), await server.list_prompts()
        items = [*tools, *prompts, *await server.list_resource_templates()]
        return [
            *(tool[key] for tool in RESOURCE_TOOLS.values() for key in ("title", "description")),
            *(text for item in items for text in (item.title, item.description)),
            *(each.description for prompt in prompts for each in prompt.arguments),
            *(each["description"] for t in tools for each in t.input_schema["properties"].values()),
        ]

    # A test's thread may have a running event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, ask(NotesServer(Folders()))).result()


def _is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _is_marking(node):
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in MARKERS


class _Scan(ast.NodeVisitor):
    def __init__(self, path, name, markers):
        self.name, self.markers, self.texts, self.faults = name, markers, {}, []
        source = path.read_text("utf-8")
        self.lines, self.depth = source.split("\n"), 0
        self.english = "\n# English file:" in source
        self.visit(ast.parse(source))

    def fault(self, node, what):
        if not self.english:
            self.faults.append(f"{self.name}:{node.lineno}: {what}")

    def keep(self, text, plural="", context=""):
        if text:
            self.texts.setdefault(Marked(text, plural, context), self.name)

    def visit(self, node):
        before = self.english
        if isinstance(node, ast.stmt):
            first = min(n.lineno for n in [node, *getattr(node, "decorator_list", ())])
            self.english |= first > 1 and self.lines[first - 2].lstrip().startswith("# English:")
        if hasattr(node, "lineno"):
            self.english |= bool(re.search(r"\S +# English\b", self.lines[node.lineno - 1]))
        super().visit(node)
        self.english = before

    def visit_Expr(self, node):
        if not _is_text(node.value):
            self.visit(node.value)

    def visit_FunctionDef(self, node):
        if self.name.startswith("cli/") and any(
            re.search(r"\b(command|group)\(", ast.unparse(d)) for d in node.decorator_list
        ):
            self.keep(ast.get_docstring(node))
        for child in [*node.decorator_list, *node.args.defaults]:
            self.visit(child)
        self.depth += 1
        for child in node.body:
            self.visit(child)
        self.depth -= 1

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node):
        self.depth += 1
        self.visit(node.body)
        self.depth -= 1

    def visit_Assert(self, node):
        pass

    def visit_AnnAssign(self, node):
        if self.name == "core/messages/settings.py":
            self.visit(node.annotation)
        if node.value:
            self.visit(node.value)

    def visit_Compare(self, node):
        if any(map(_is_marking, [node.left, *node.comparators])):
            self.fault(node, "a decision on translated text")
        for side in (node.left, *node.comparators):
            if not _is_text(side):
                self.visit(side)

    def visit_keyword(self, node):
        is_help = node.arg in ("help", "short_help", "epilog") and self.name.startswith("cli/")
        if is_help and _is_text(node.value):
            self.keep(ast.get_docstring(ast.Module([ast.Expr(node.value)], [])))
        else:
            self.visit(node.value)

    def visit_Call(self, node):
        name = getattr(node.func, "id", "")
        if name in self.markers:
            self._marking(node, name)
        elif name == "marked_in":
            context, table = node.args
            for text in filter(_is_text, (n for value in table.values for n in ast.walk(value))):
                self.keep(text.value, context=context.value)
        elif name == "_about" and self.name == "core/messages/settings.py":
            for argument in filter(_is_text, node.args):
                self.keep(argument.value)
        elif name == "counted":
            self.fault(node, "counted() glues a plural; use tr_plural")
        elif not NOT_SHOWN.fullmatch(name or ast.unparse(node.func)):
            self.generic_visit(node)

    def _marking(self, node, name):
        roles = self.markers[name]
        words = node.args[: len(roles)]
        if all(map(_is_text, words)):
            given = {role: word.value for role, word in zip(roles, words, strict=True)}
            self.keep(given["t"], given.get("p", ""), given.get("c", ""))
            self._check_placeholders(node, name, given["t"] + given.get("p", ""))
        elif any(isinstance(word, ast.JoinedStr | ast.BinOp | ast.IfExp) for word in words):
            self.fault(node, f"{name}() needs one plain literal")
        if not (self.depth or name == "marked" or self.name.startswith(("desktop/", "cli/"))):
            self.fault(node, f"{name}() would run at import; use marked()")
        for child in [*node.args[len(roles) :], *node.keywords]:
            self.visit(child)

    def _check_placeholders(self, node, name, text):
        given = {keyword.arg for keyword in node.keywords}
        named = set(re.findall(r"(?<!\{)\{(\w+)\}", text))
        if name == "tr_plural":
            given, named = given | {"count"}, named | {"count"}
        if name != "marked" and None not in given and given != named:
            self.fault(node, f"the placeholders {sorted(named)} get the values {sorted(given)}")

    def visit_JoinedStr(self, node):
        self._unmarked(node, "".join(v.value if _is_text(v) else "{}" for v in node.values))
        for value in node.values:
            if isinstance(value, ast.FormattedValue):
                self.visit(value.value)

    def visit_Constant(self, node):
        if isinstance(node.value, str):
            self._unmarked(node, node.value)

    def _unmarked(self, node, text):
        is_name = text in ("Doorsill", "Claude", "Anthropic") or KEYS.fullmatch(text)
        is_sql = CODE.search(text) and not text.endswith(".")  # A sentence may quote SQL.
        if PROSE.search(text) and not (is_name or is_sql):
            self.fault(node, repr(text[:70]))
