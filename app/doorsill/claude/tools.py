"""MCP tools as the API will take them: legal names, legal schemas, and the way back."""

import hashlib
import re
from typing import Any, NamedTuple

import msgspec

from doorsill.claude.schema_rules import legalise
from doorsill.core.messages import JsonObject
from doorsill.core.schemas import Unworkable, rewrite
from doorsill.core.servers import Tool

NAME_LIMIT, KEY_LIMIT = 128, 64
MAX_DEFINITION_BYTES = 200_000

# With no "__" inside the server's part, the first one splits a plain name in only one way.
_PLAIN_SERVER = re.compile(r"[a-zA-Z0-9-]+(_[a-zA-Z0-9-]+)*")
_LEGAL_NAME = re.compile(rf"[a-zA-Z0-9_-]{{1,{NAME_LIMIT}}}")
_LEGAL_KEY = re.compile(rf"[a-zA-Z0-9_.-]{{1,{KEY_LIMIT}}}")
_COMBINERS = ("allOf", "anyOf", "oneOf")


class Offer(NamedTuple):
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
    """Depends on nothing but these two, and no other pair can claim it."""
    plain = f"{server}__{tool}"
    if _PLAIN_SERVER.fullmatch(server) and _LEGAL_NAME.fullmatch(plain):
        return plain
    # No plain name starts with "_".
    return f"_{_digest([server, tool])}_{_tidy(server)[:32]}__{_tidy(tool)}"[:NAME_LIMIT]


def offer(tool: Tool) -> Offer:
    """Raises `Unworkable`, with the reason, for a tool that cannot be mended."""
    keys: dict[str, str] = {}

    def alias(key: str) -> str:
        if _LEGAL_KEY.fullmatch(key):
            return key
        name = f"{_tidy(key)[: KEY_LIMIT - 13]}_{_digest(key)}"
        keys[name] = key
        return name

    def mend(node: JsonObject) -> JsonObject:
        node = legalise(node)
        if "properties" in node:
            node["properties"] = {alias(key): item for key, item in node["properties"].items()}
        if "required" in node:
            node["required"] = [alias(key) for key in node["required"]]
        return node

    schema = _object_at_root(rewrite(tool.schema, mend))
    definition: JsonObject = {"name": api_name(tool.server, tool.name)}
    if description := tool.description.strip() or tool.title.strip():
        definition["description"] = description
    definition["input_schema"] = schema
    if len(msgspec.json.encode(definition)) > MAX_DEFINITION_BYTES:
        raise Unworkable(f"its definition is over {MAX_DEFINITION_BYTES:,} bytes")
    return Offer(tool, definition, keys)


def _object_at_root(schema: JsonObject) -> JsonObject:
    """Merge combinators at the root into one object. The gate still checks the original."""
    kinds = schema.get("type", "object")
    if "object" not in ([kinds] if isinstance(kinds, str) else kinds):
        raise Unworkable(f"its input is of type {kinds}, and a tool's input must be an object")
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
        hint = f"The input must also fit {' and '.join(f'$defs/{key}' for key in kept)}."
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
        raise Unworkable("its schema has too many alternatives at the top, or refers to itself")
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
