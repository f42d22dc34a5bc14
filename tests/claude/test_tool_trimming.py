import pytest

from doorsill.claude.tool_schemas import offer
from doorsill.claude.tool_trimming import superseded, trimmed
from doorsill.core.messages.servers import Tool


def offered(name, description="", server="s", **schema):
    definition = {"name": name, "description": description, "inputSchema": schema}
    return offer(Tool(server, name, definition))


def test_only_keywords_that_say_nothing_are_left_out():
    telling = {
        "title": {"title": "Heading", "default": "", "type": "string"},
        "since": {"type": "integer", "minimum": 10**12, "maximum": 2**31 - 1},
        "owner": {"default": None, "const": {"title": "Owner", "maximum": 2**60}},
    }
    idle = {
        "max_count": {"title": "Max Count", "minimum": 1 - 2**53, "maximum": 2**53 - 1},
        "branch": {"title": "Branch", "default": None},
        "exclude": {"default": []},
    }
    rest = {"type": "object", "required": ["owner"]}
    schema = {"title": "git_logArguments", "$defs": {"Row": {"title": "Row"}}, **rest}
    item = offered("git_log", properties=telling | idle, **schema)
    assert trimmed(item.definition)["input_schema"] == {
        "properties": telling | {"max_count": {}, "branch": {}, "exclude": {}},
        "$defs": {"Row": {}},
        **rest,
    }
    assert item.tool.schema["properties"]["branch"] == {"title": "Branch", "default": None}
    assert trimmed(offered("a", title="A search").definition)["input_schema"]["title"] == "A search"


@pytest.mark.parametrize(
    ("description", "is_left_out"),
    [
        ("Read a file. DEPRECATED: Use new instead.", True),
        ("[Deprecated] Reads a file. Use the `new` tool instead", True),
        ("This tool is deprecated in favor of new.\nIt reads a file.", True),
        ("(deprecated, replaced by 'new')", True),
        ("Deprecated.", False),
        ("Deprecated: use gone instead.", False),
        ("Deprecated: use elsewhere instead.", False),
        ("Deprecated: use old instead.", False),
        ("Deprecated: use older instead.", False),
        ("Deprecated: use new instead for pictures.", False),
        ("Deprecated, replaced by new.v2 next year.", False),
        ("Lists deprecated packages. To see all, use new instead.", False),
        ("Deprecated packages are listed. To see all, use new instead.", False),
        ("Reads.\nlimit: A count. Deprecated: use new instead.", False),
        ("Reads `name`. Deprecated: use path instead.", False),
    ],
)
def test_a_tool_is_left_out_only_for_a_clear_replacement(description, is_left_out):
    items = [
        offered("old", description, properties={"path": {}}),
        offered("older", "Deprecated: use old instead."),
        offered("new"),
        offered("path"),
        offered("elsewhere", server="other"),
    ]
    assert ("s__old" in superseded({i.definition["name"]: i for i in items})) == is_left_out
