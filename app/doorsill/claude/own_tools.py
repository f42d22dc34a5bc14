"""The definitions of Doorsill's own tools. That of scripts is in script_tool.py."""

# English file: its text is written for Claude.

from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.calls import SCRIPT_TOOL

READ_MORE: JsonObject = {
    "name": "doorsill_read_more",
    "description": (
        "Read on in a long tool result that was cut to an excerpt. "
        "The excerpt's last line gives the values to pass."
    ),
    "input_schema": {
        "type": "object",
        "properties": {
            "result": {"type": "integer", "minimum": 1, "maximum": 2**53},
            "offset": {"type": "integer", "minimum": 0, "maximum": 2**31},
        },
        "required": ["result", "offset"],
    },
}
READ_REFERENCE: JsonObject = {
    "name": "doorsill_reference",
    "description": (
        "Search or read the reference files of this chat's project. A query finds the best "
        "passages, in one file or in all. A file without a query is read from the offset."
    ),
    "input_schema": {
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "Words that the passage would hold."},
            "file": {"type": "string"},
            "offset": {"type": "integer", "minimum": 0, "maximum": 2**31},
        },
    },
}
LOAD_SKILL: JsonObject = {
    "name": "doorsill_skill",
    "description": (
        "Load a skill's instructions by its name, or read one of its other files. The skills are "
        "listed in the chat. For one that an MCP server names only by the address of its "
        "SKILL.md, pass the server's name, a colon and that address."
    ),
    "input_schema": {
        "type": "object",
        "properties": {
            "name": {"type": "string", "maxLength": 4000},
            "file": {"type": "string", "description": "Relative to the skill's folder."},
        },
        "required": ["name"],
    },
}
OWN_TOOLS = (LOAD_SKILL["name"], READ_MORE["name"], READ_REFERENCE["name"], SCRIPT_TOOL)
