"""Bringing one subschema into JSON Schema draft 2020-12, the only dialect that the API takes.

A keyword that cannot be translated is dropped. That only loosens what Claude is told: the gate
checks arguments against the server's own schema.
"""

import re
import warnings
from collections.abc import Callable
from typing import Any

from doorsill.core.messages import JsonObject
from doorsill.core.schemas import ONE_SCHEMA, SCHEMA_LISTS, SCHEMA_MAPS

_TYPES = {name: name for name in ("string", "number", "integer", "boolean", "object", "array")}
_TYPES |= {"null": "null", "str": "string", "int": "integer", "float": "number"}
_TYPES |= {"bool": "boolean", "dict": "object", "list": "array"}
# Identifiers and dialect marks mean nothing to a model, and are easily invalid.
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


def legalise(node: JsonObject) -> JsonObject:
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
