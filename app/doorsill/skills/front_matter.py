"""The name and description in a SKILL.md, read as leniently as other hosts read them."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from doorsill.core.errors import ConfigError
from doorsill.core.language import tr
from doorsill.core.text import one_line, scrub

MAX_NAME = 64
MAX_DESCRIPTION = 1024
MAX_FRONT_MATTER = 20_000
_FENCED = re.compile(r"(\s*---[^\S\n]*\n)(.*?)^(?:---|\.\.\.)[^\S\n]*$", re.DOTALL | re.MULTILINE)
_PLAIN_VALUE = re.compile(r"^([\w-]+):[ \t]*([^\s|>].*(?:\n[ \t]+\S.*)*)", re.MULTILINE)


class FrontMatter(NamedTuple):
    name: str
    description: str
    manual: bool
    warning: str


@lru_cache(maxsize=256)
def read_front_matter(text: str, folder_name: str) -> FrontMatter:
    """`allowed-tools`, `hooks` and every other key are ignored. Raises `ConfigError`."""
    if not (found := _FENCED.match(text[:MAX_FRONT_MATTER])):
        raise ConfigError(
            tr(
                "SKILL.md must begin with its name and description between two lines of ---, "
                "within {limit} characters.",
                limit=f"{MAX_FRONT_MATTER:,}",
            )
        )
    values = _values("\n" * found[1].count("\n") + found[2].replace("\xa0", " "))
    if not (description := " ".join(values.get("description", "").split())):
        raise ConfigError(
            tr("SKILL.md has no description. Add a line that begins with description:")
        )
    given = values.get("name", "").strip()
    if not (name := usable_name(given) or usable_name(folder_name)):
        raise ConfigError(tr("SKILL.md has no name. Add a line that begins with name:"))
    warning = ""
    if name != given:
        warning = tr(
            "It goes by {name}, because SKILL.md gives no name of lower-case letters, digits and "
            "hyphens.",
            name=name,
        )
    elif len(description) > MAX_DESCRIPTION:
        warning = tr(
            "Claude sees only the first {limit} characters of its description.",
            limit=f"{MAX_DESCRIPTION:,}",
        )
    manual = values.get("disable-model-invocation", "").lower() in ("true", "yes", "on")
    return FrontMatter(name, one_line(description, MAX_DESCRIPTION), manual, warning)


def usable_name(given: str) -> str:
    """A name that is safe for a folder. With no colon, it never passes for a server's skill."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", given).lower())
    return "-".join(words)[:MAX_NAME].rstrip("-")


def _values(source: str) -> dict[str, str]:
    import yaml

    try:
        return _top_level_text(source)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = (
            tr(
                "The top of SKILL.md is not valid YAML near line {line}. Correct it.",
                line=mark.line + 1,
            )
            if mark
            else tr("The top of SKILL.md is not valid YAML. Correct it.")
        )
    try:
        # People write "description: Use when: …", where YAML wants quotes.
        return _top_level_text(_PLAIN_VALUE.sub(_as_block, source))
    except yaml.YAMLError:
        raise ConfigError(problem) from None


def _as_block(found: re.Match[str]) -> str:
    value = " ".join(found[2].split())
    is_quoted = value[0] == value[-1] and value[0] in "\"'"
    return f"{found[1]}: |-\n  {value[1:-1].strip() if is_quoted else value}"


def _top_level_text(source: str) -> dict[str, str]:
    """Only events are read, so that neither deep nesting nor aliases cost anything."""
    import yaml

    depth, nodes = 0, []
    for event in yaml.parse(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if depth == 1 and isinstance(event, yaml.NodeEvent):
            nodes.append(scrub(event.value) if isinstance(event, yaml.ScalarEvent) else "")
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
    return dict(zip(map(str.lower, nodes[::2]), nodes[1::2], strict=False))
