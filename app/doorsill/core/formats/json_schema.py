"""Walking and applying JSON Schemas that come from outside."""

# English file: it holds a schema's keywords, and one reason for a server's author.

import logging
import math
import re
import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import Any

from doorsill.core.messages.base import JsonObject
from doorsill.core.text import one_line

log = logging.getLogger(__name__)

MAX_DEPTH = 40  # of a schema
MAX_NESTING = 100  # of a call's arguments, and of what a server or a page sends
CHECK_SECONDS = 1.0
_deadline: ContextVar[float] = ContextVar("deadline")
# This matches only a number's shortest spelling, so that a rule about the value matches the text.
_PLAIN_NUMBER = re.compile(r"(?!-0$)-?(0|[1-9][0-9]{0,14})(\.[0-9]{0,14}[1-9])?")
_ANNOTATIONS = frozenset({"description", "title", "examples", "$comment"})

ONE_SCHEMA = frozenset(
    "items additionalItems additionalProperties unevaluatedItems unevaluatedProperties "
    "contains propertyNames not if then else contentSchema".split()
)
SCHEMA_LISTS = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
SCHEMA_MAPS = frozenset(
    {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"}
)


class UnusableSchema(Exception):
    """A schema is too deep, too slow or of a kind that cannot be used."""


def rewrite(schema: Any, change: Callable[[JsonObject], JsonObject], depth: int = 0) -> Any:
    """A copy in which `change` has been applied to every subschema, innermost first."""
    if depth > MAX_DEPTH:
        raise UnusableSchema(f"its schema nests more than {MAX_DEPTH} levels deep")
    if isinstance(schema, list):
        return [rewrite(item, change, depth + 1) for item in schema]
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in SCHEMA_MAPS and isinstance(value, dict):
            copy[keyword] = {key: rewrite(item, change, depth + 1) for key, item in value.items()}
        elif keyword in ONE_SCHEMA or keyword in SCHEMA_LISTS:
            copy[keyword] = rewrite(value, change, depth + 1)
    return change(copy)


def too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return False
    return True


def validation_error(schema: JsonObject, value: Any) -> str | None:
    """Why `value` is surely wrong, or None.

    Servers accept more than their generated schemas say, so a doubtful value counts as fitting.
    No remote `$ref` is fetched and no regular expression is run, since one can hang.
    """
    from jsonschema import Draft202012Validator, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry

    try:
        dialect = validators.validator_for(schema, default=Draft202012Validator)
        _deadline.set(time.monotonic() + CHECK_SECONDS)
        validator = _tolerant(dialect)(rewrite(schema, _loosen), registry=Registry())
        error = best_match(validator.iter_errors(value))
    except Exception as failure:
        # A faulty schema fails inside the validator in any number of ways. The server still
        # checks what it gets. The message is left out, because it may quote the value.
        log.info("A value could not be checked against its schema: %s", type(failure).__name__)
        return None
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    message = error.message
    if error.validator in ("maxLength", "minLength", "maxItems", "minItems"):
        message += f" ({error.validator} {error.validator_value})"  # The library omits the limit.
    if len(message) > 300:  # It opens with the value and ends with the reason.
        message = f"{message[:120]} … {message[-170:]}"
    return one_line(f"{place}: {message}" if place else message, 400)


@cache
def _tolerant(dialect: Any) -> Any:
    """The dialect's validator. It gives up at the deadline: references can multiply its work."""
    from jsonschema import validators

    def tolerant(name: str, check: Callable[..., Any]) -> Callable[..., Any]:
        def apply(validator: Any, expected: Any, value: Any, node: JsonObject) -> Any:
            if time.monotonic() > _deadline.get():
                raise UnusableSchema
            value = _as_servers_read(value, node)
            if _is_declared(value, node) or (name == "multipleOf" and _divides(expected, value)):
                return ()
            return check(validator, expected, value, node)

        return apply

    keywords = {name: tolerant(name, check) for name, check in dialect.VALIDATORS.items()}
    return validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


def _as_servers_read(value: Any, node: JsonObject) -> Any:
    """Pydantic and Zod can take "3" for 3, and many servers take null for "not given"."""
    if isinstance(value, dict) and (fields := node.get("properties")):
        optional = fields.keys() - set(node.get("required", ()))
        return {key: item for key, item in value.items() if item is not None or key not in optional}
    numeric = node.get("type") in ("integer", "number")
    if numeric and isinstance(value, str) and (number := _PLAIN_NUMBER.fullmatch(value)):
        return float(value) if number[2] else int(value)
    return value


def _is_declared(value: Any, node: JsonObject) -> bool:
    """Whether the value is the schema's own default, or a null that OpenAPI's keyword allows."""
    if value is None and node.get("nullable") is True:
        return True
    return "default" in node and type(value) is type(node["default"]) and value == node["default"]


def _divides(step: float, value: Any) -> bool:
    """Binary floats hold neither 19.99 nor 0.01 exactly."""
    if not isinstance(value, int | float) or isinstance(step, int):
        return False
    return math.isclose(value, round(value / step) * step, rel_tol=1e-12)


def _loosen(node: JsonObject) -> JsonObject:
    """Drop what is unsafe to check, and what servers declare but do not mean."""
    # $schema would bring the strict validator back, and uniqueItems takes quadratic time. The
    # last four would turn a looser subschema into a stricter whole.
    for keyword in "$schema pattern uniqueItems not if maxContains unevaluatedProperties".split():
        node.pop(keyword, None)
    if "oneOf" in node:  # Schemas made from OpenAPI list alternatives that overlap.
        node.setdefault("anyOf", node.pop("oneOf"))
    if node.pop("patternProperties", None) is not None:
        node.pop("additionalProperties", None)
    for part in [node, *node["allOf"]] if node.get("allOf") else ():
        if isinstance(part, dict):  # Closed parts of an intersection would refuse each other.
            part.pop("additionalProperties", None)
    for keyword in ("exclusiveMinimum", "exclusiveMaximum"):
        if isinstance(node.get(keyword), bool):  # Draft 4's flag would be read as a bound.
            del node[keyword]
    if "enum" in node and not _can_choose(node["enum"], node.get("type")):
        del node["enum"]
    required, fields = node.pop("required", None), node.get("properties")
    if isinstance(required, list):
        node["required"] = [key for key in required if not (fields and _omissible(fields.get(key)))]
    return node


def _can_choose(choices: list[Any], kind: Any) -> bool:
    """Some schemas put the items' choices on their array, or write numeric choices as text."""
    if kind == "array":
        return any(isinstance(choice, list) for choice in choices)
    if kind in ("integer", "number"):
        return not all(isinstance(choice, str) for choice in choices)
    return bool(choices)


def _omissible(field: Any) -> bool:
    """Generators list a property as required though it has a default, or may be null or anything.

    A name with no property at all is left over from an earlier version of the tool.
    """
    if not isinstance(field, dict):
        return True
    forms = [form for form in (field, *field.get("anyOf", ())) if isinstance(form, dict)]
    nullable = any(form.get("nullable") or "null" in (form.get("type") or ()) for form in forms)
    return "default" in field or nullable or field.keys() <= _ANNOTATIONS
