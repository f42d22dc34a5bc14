"""MCP tools as the API will take them: legal names and schemas, and mapping calls back.

The API takes only JSON Schema draft 2020-12. A keyword that cannot be translated is dropped. That
only loosens what Claude is told: the gate checks arguments against the server's own schema.
"""

import hashlib
import re
import unicodedata
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import msgspec

from doorsill.core.formats.json_schema import (
    ONE_SCHEMA,
    SCHEMA_LISTS,
    SCHEMA_MAPS,
    UnusableSchema,
    rewrite,
)
from doorsill.core.language import figure, tr
from doorsill.core.messages.base import JsonObject
from doorsill.core.messages.servers import Tool

_TYPES = {name: name for name in ("string", "number", "integer", "boolean", "object", "array")}
_TYPES |= {"null": "null", "str": "string", "int": "integer", "float": "number"}
_TYPES |= {"bool": "boolean", "dict": "object", "list": "array"}
# Identifiers and dialect marks mean nothing to a model, and are easily invalid.
# English: these are JSON Schema keywords.
_DROPPED = frozenset(
    "$schema $id $anchor $dynamicAnchor $dynamicRef $recursiveAnchor $recursiveRef $vocabulary "
    "dependencies additionalItems".split()
)


def _is_schema(value: Any) -> bool:
    return isinstance(value, dict | bool)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_names(value: Any) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(item, str) for item in value)
        and len(set(value)) == len(value)
    )


def _is_regex(value: Any) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return isinstance(value, str) and len(value) <= 1000 and bool(re.compile(value))
    except (re.error, OverflowError, RecursionError):
        return False


def _each(keywords: str, check: Callable[[Any], bool]) -> dict[str, Callable[[Any], bool]]:
    return dict.fromkeys(keywords.split(), check)


# English: these are JSON Schema keywords.
_CHECKS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(ONE_SCHEMA, _is_schema),
    **dict.fromkeys(
        SCHEMA_LISTS, lambda v: isinstance(v, list) and bool(v) and all(map(_is_schema, v))
    ),
    **dict.fromkeys(SCHEMA_MAPS, lambda v: isinstance(v, dict)),
    **_each("minimum maximum exclusiveMinimum exclusiveMaximum", _is_number),
    **_each(
        "minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties",
        lambda v: type(v) is int and v >= 0,
    ),
    **_each(
        "title description format $comment contentEncoding contentMediaType",
        lambda v: isinstance(v, str),
    ),
    **_each("uniqueItems deprecated readOnly writeOnly", lambda v: isinstance(v, bool)),
    **_each("enum examples", lambda v: isinstance(v, list)),
    "multipleOf": lambda v: _is_number(v) and v > 0,
    "pattern": _is_regex,
    "patternProperties": lambda v: isinstance(v, dict) and all(map(_is_regex, v)),
    "required": _is_names,
    "dependentRequired": lambda v: isinstance(v, dict) and all(map(_is_names, v.values())),
    "$ref": lambda v: isinstance(v, str) and v.startswith("#"),
    "type": bool,
}


def _to_draft_2020(node: JsonObject) -> JsonObject:
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
        if "additionalItems" in node:
            node["items"] = node["additionalItems"]
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if node.get(exclusive) is True and bound in node:
            node[exclusive] = node.pop(bound)
    if isinstance(node.get("required"), list):
        node["required"] = list(dict.fromkeys(map(str, node["required"])))
    if "type" in node:
        listed = node["type"] if isinstance(node["type"], list) else [node["type"]]
        kinds = list(dict.fromkeys(_TYPES.get(str(kind).lower()) for kind in listed))
        node["type"] = None if None in kinds else kinds[0] if len(kinds) == 1 else kinds
    legal = {
        keyword: value
        for keyword, value in node.items()
        if keyword not in _DROPPED and (keyword not in _CHECKS or _CHECKS[keyword](value))
    }
    for keyword in SCHEMA_MAPS.intersection(legal):
        legal[keyword] = {k: v if _is_schema(v) else {} for k, v in legal[keyword].items()}
    return legal


NAME_LIMIT, KEY_LIMIT = 128, 64
MAX_DEFINITION_BYTES = 200_000

# With no "__" inside the server's part, the first one splits a plain name in only one way.
_PLAIN_SERVER = re.compile(r"[a-zA-Z0-9-]+(_[a-zA-Z0-9-]+)*")
_LEGAL_NAME = re.compile(rf"[a-zA-Z0-9_-]{{1,{NAME_LIMIT}}}")
_LEGAL_KEY = re.compile(rf"[a-zA-Z0-9_.-]{{1,{KEY_LIMIT}}}")
_COMBINERS = ("allOf", "anyOf", "oneOf")


class OfferedTool(NamedTuple):
    """A server's tool, with the name and schema under which the API accepts it."""

    tool: Tool
    definition: JsonObject  # what Claude gets
    keys: dict[str, str]  # alias: the server's own property name

    def restore(self, value: Any) -> Any:
        """Claude's arguments under the server's own property names."""
        if self.keys and isinstance(value, dict):
            return {self.keys.get(key, key): self.restore(item) for key, item in value.items()}
        if self.keys and isinstance(value, list):
            return [self.restore(item) for item in value]
        return value


def api_name(server: str, tool: str) -> str:
    """The tool's name for Claude. It depends only on this pair, and no other pair gets it."""
    plain = f"{server}__{tool}"
    if _PLAIN_SERVER.fullmatch(server) and _LEGAL_NAME.fullmatch(plain):
        return plain
    # No plain name starts with "_".
    return f"_{_digest([server, tool])}_{_tidy(server)[:32]}__{_tidy(tool)}"[:NAME_LIMIT]


@cache
def readable_prefix(server: str) -> str:
    """A server's name in the letters that the API takes. It is empty if a letter would be lost."""
    if _PLAIN_SERVER.fullmatch(server):
        return server
    letters = unicodedata.normalize("NFKD", server)
    if any(letter.isalnum() and not letter.isascii() for letter in letters):
        return ""
    return "_".join(re.findall(r"[a-zA-Z0-9-]+", letters.encode("ascii", "ignore").decode()))


def readable_name(prefix: str, tool: Tool) -> str:
    """The name under a prefix that is this server's alone, or else the `api_name`."""
    name = f"{prefix}__{tool.name}"
    return name if prefix and _LEGAL_NAME.fullmatch(name) else api_name(tool.server, tool.name)


def offer(tool: Tool) -> OfferedTool:
    """Raises `UnusableSchema`, with the reason, for a tool that cannot be repaired."""
    keys: dict[str, str] = {}

    def alias(key: str) -> str:
        if _LEGAL_KEY.fullmatch(key):
            return key
        name = f"{_tidy(key)[: KEY_LIMIT - 13]}_{_digest(key)}"
        keys[name] = key
        return name

    def repair(node: JsonObject) -> JsonObject:
        node = _to_draft_2020(node)
        if "properties" in node:
            node["properties"] = {alias(key): item for key, item in node["properties"].items()}
        if "required" in node:
            node["required"] = [alias(key) for key in node["required"]]
        return node

    schema = _object_at_root(rewrite(tool.schema, repair))
    definition: JsonObject = {"name": api_name(tool.server, tool.name)}
    if description := tool.description.strip() or tool.title.strip():
        definition["description"] = description
    definition["input_schema"] = schema
    if len(msgspec.json.encode(definition)) > MAX_DEFINITION_BYTES:
        raise UnusableSchema(
            tr("its definition is over {limit} bytes", limit=figure(f"{MAX_DEFINITION_BYTES:,}"))
        )
    return OfferedTool(tool, definition, keys)


def _object_at_root(schema: JsonObject) -> JsonObject:
    """Merge combinators at the root into one object. The gate still checks the original."""
    kinds = schema.get("type", "object")
    if "object" not in ([kinds] if isinstance(kinds, str) else kinds):
        raise UnusableSchema(
            tr("its input is of type {kinds}, and a tool's input must be an object", kinds=kinds)
        )
    schema["type"] = "object"
    if not any(keyword in schema for keyword in (*_COMBINERS, "$ref")):
        return schema
    properties, required = _gather(schema, schema, [200])
    merged = {key: value for key, value in schema.items() if key not in (*_COMBINERS, "$ref")}
    merged["properties"] = {
        key: forms[0] if len(forms) == 1 else {"anyOf": forms} for key, forms in properties.items()
    }
    merged["required"] = sorted(required)
    # The branches stay as definitions: they say which properties go together, and
    # references may point into them.
    kept = {f"root_{key}": {key: schema[key]} for key in _COMBINERS if key in schema}
    if kept:
        merged["$defs"] = {**merged.get("$defs", {}), **kept}
        hint = f"The input must also fit {' and '.join(f'$defs/{key}' for key in kept)}."  # English
        merged["description"] = f"{merged.get('description', '')} {hint}".strip()

    def repoint(node: JsonObject) -> JsonObject:
        if "$ref" in node:
            node["$ref"] = re.sub(r"^#/(allOf|anyOf|oneOf)/", r"#/$defs/root_\1/\1/", node["$ref"])
        return node

    repointed: JsonObject = rewrite(merged, repoint)
    return repointed


def _gather(
    node: Any, root: JsonObject, budget: list[int]
) -> tuple[dict[str, list[Any]], set[str]]:
    """Each property's forms in any branch, and the properties that every branch requires."""
    budget[0] -= 1
    if budget[0] < 0:
        raise UnusableSchema(
            tr("its schema has too many alternatives at the top, or refers to itself")
        )
    if not isinstance(node, dict):
        return {}, set()
    properties = {key: [form] for key, form in node.get("properties", {}).items()}
    required = set(node.get("required", ()))
    groups = [[branch] for branch in node.get("allOf", ())]
    groups += [node[keyword] for keyword in ("anyOf", "oneOf") if keyword in node]
    if found := re.fullmatch(r"#/(\$defs|definitions)/([^/]+)", node.get("$ref", "")):
        groups.append([root.get(found[1], {}).get(found[2])])
    for group in groups:
        branches = [_gather(branch, root, budget) for branch in group]
        required |= set.intersection(*(names for _, names in branches))
        for forms_by_key, _ in branches:
            for key, forms in forms_by_key.items():
                known = properties.setdefault(key, [])
                known += [form for form in forms if form not in known]
    return properties, required


def _tidy(text: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]+", "_", text)


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:12]
