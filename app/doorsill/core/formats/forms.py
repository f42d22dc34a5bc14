"""A JSON Schema as a list of fields, which the window and the terminal both draw.

A schema's `pattern` is never evaluated, because a hostile or careless one can hang.
"""

import math
import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

import msgspec

from doorsill.core.formats.numbers import with_decimal_point
from doorsill.core.language import figure, marked, tr, tr_in, tr_plural
from doorsill.core.language.labels import described
from doorsill.core.messages.base import JsonObject, Value
from doorsill.core.text import and_list, as_text, one_line, scrub, visible

FieldKind = Literal["text", "integer", "number", "boolean", "choice", "choices", "json"]

REQUIRED = marked("This is required.")
_MOST_STEPS = 16  # through `$ref` and wrappers, which may form a loop
_KINDS: dict[str, FieldKind] = {
    "string": "text",
    "integer": "integer",
    "number": "number",
    "boolean": "boolean",
}
_BOUNDS: dict[str, tuple[str, Callable[[float, float], bool]]] = {
    "minimum": (marked("at least {bound}"), lambda value, bound: value >= bound),
    "exclusiveMinimum": (marked("above {bound}"), lambda value, bound: value > bound),
    "maximum": (marked("at most {bound}"), lambda value, bound: value <= bound),
    "exclusiveMaximum": (marked("below {bound}"), lambda value, bound: value < bound),
}
_FORMATS = {
    "email": marked("an email address such as name@example.com"),
    "uri": marked("a whole address such as https://example.com"),
    "date": marked("a date such as 2027-03-31"),
    "date-time": marked("a date and time such as 2027-03-31T14:30:00Z"),
}
_YES_OR_NO = dict.fromkeys(("yes", "y", "true", "oui"), True) | dict.fromkeys(
    ("no", "n", "false", "non"), False
)


class Choice(Value, frozen=True):
    value: Any
    label: str


class Field(Value, frozen=True):
    """One property of a schema. Its label, description, hint and messages are safe to show."""

    name: str
    kind: FieldKind
    label: str
    description: str = ""
    required: bool = False
    default: Any = None  # None: there is none
    secret: bool = False
    format: str = ""  # text only: email, uri, date or date-time
    choices: tuple[Choice, ...] = ()
    fewest: int | None = None  # characters of text, or items of a multiple choice
    most: int | None = None
    bounds: tuple[tuple[str, float], ...] = ()  # numbers only, by the schema's keyword
    shape: str = ""  # JSON only: "array" or "object", if the schema says

    @property
    def hint(self) -> str:
        """What may be entered, in plain words; empty if anything may."""
        phrase = self._expected()
        return phrase[:1].upper() + phrase[1:]

    def text_of(self, value: Any) -> str:
        """The text that the user would type to enter `value`."""
        if self.kind == "boolean" and isinstance(value, bool):
            return "yes" if value else "no"
        if self.kind == "json" and isinstance(value, str):
            return msgspec.json.encode(value).decode()
        return as_text(value, indent=2 if self.kind == "json" else 0)

    def parse(self, text: str) -> Any:
        """The value of what was typed, or a `ValueError` that says what to enter instead.

        Empty text is an error: the caller leaves an optional field out instead. A choice is
        typed as its value or label, and several as a JSON list or with commas between them.
        """
        text = scrub(text)
        if self.kind != "text" or self.format:
            text = text.strip()
        if not text:
            raise ValueError(tr(REQUIRED))
        match self.kind:
            case "text":
                return self._text(text)
            case "integer" | "number":
                return self._number(text)
            case "boolean" if text.casefold() in _YES_OR_NO:
                return _YES_OR_NO[text.casefold()]
            case "choice":
                return self._choice(text).value
            case "choices":
                return self._several(text)
            case "json":
                return self._json(text)
        raise self._invalid()

    def check_count(self, count: int) -> None:
        """Raise `ValueError` if the field does not take this many characters or choices."""
        if count < (self.fewest or 0) or (self.most is not None and count > self.most):
            raise self._invalid()

    def _text(self, text: str) -> str:
        formatted = _in_format(self.format, text)
        if formatted is None:
            raise self._invalid()
        self.check_count(len(formatted))
        return formatted

    def _number(self, typed: str) -> float:
        value: float
        text = with_decimal_point(typed)
        if re.fullmatch(r"[+-]?[0-9]{1,300}", text):
            value = int(text)
        elif re.fullmatch(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?", text):
            value = float(text)
        elif "," in typed:
            raise ValueError(
                tr("Enter the number without commas, and with a point before decimals.")
            )
        else:
            raise self._invalid()
        whole = self.kind == "integer"
        if not math.isfinite(value) or (whole and value != int(value)):
            raise self._invalid()
        if not all(_BOUNDS[keyword][1](value, bound) for keyword, bound in self.bounds):
            raise self._invalid()
        return int(value) if whole else value

    def _choice(self, text: str) -> Choice:
        for choice in self.choices:
            if as_text(choice.value, indent=0) == text:
                return choice
        wanted = text.strip().casefold()
        near = [
            choice
            for choice in self.choices
            if wanted in (choice.label.casefold(), as_text(choice.value).strip().casefold())
        ]
        if len(near) != 1:
            labels = ", ".join(choice.label for choice in self.choices)
            raise ValueError(tr("Choose from: {labels}", labels=one_line(labels, 200)))
        return near[0]

    def _several(self, text: str) -> list[Any]:
        try:
            items = [as_text(item, indent=0) for item in msgspec.json.decode(text, type=list[Any])]
        except (msgspec.DecodeError, RecursionError):
            whole = any(text in (choice.value, choice.label) for choice in self.choices)
            items = [text] if whole else [item for item in text.split(",") if item.strip()]
        values: list[Any] = []
        for item in items:
            if (value := self._choice(item).value) not in values:
                values.append(value)
        self.check_count(len(values))
        return values

    def _json(self, text: str) -> Any:
        try:
            value = msgspec.json.decode(text)
        except msgspec.DecodeError as error:
            cause = str(error).removeprefix("JSON is malformed: ")
            raise ValueError(
                tr(
                    "Enter {expected}. This is not JSON: {cause}.",
                    expected=self._expected(),
                    cause=cause,
                )
            ) from None
        except RecursionError:
            raise ValueError(tr("This JSON is nested too deeply. Enter a simpler value.")) from None
        wanted = {"array": list, "object": dict}.get(self.shape, object)
        if value is not None and not isinstance(value, wanted):
            raise self._invalid()
        return value

    def _invalid(self) -> ValueError:
        if self.kind == "choices":
            return ValueError(tr_in("form", "Choose {expected}.", expected=self._expected()))
        return ValueError(tr_in("form", "Enter {expected}.", expected=self._expected()))

    def _expected(self) -> str:
        match self.kind:
            case "text":
                parts = (
                    tr(_FORMATS[self.format]) if self.format in _FORMATS else "",
                    self._characters(),
                )
                return ", ".join(part for part in parts if part)
            case "integer" | "number":
                limits = and_list(tr(_BOUNDS[key][0], bound=bound) for key, bound in self.bounds)
                noun = tr("a whole number") if self.kind == "integer" else tr("a number")
                return f"{noun}, {limits}" if limits else noun
            case "boolean":
                return tr("yes or no")
            case "choices":
                return self._options()
            case "json":
                return {
                    "array": tr('a JSON list such as ["one", "two"]'),
                    "object": tr('a JSON object such as {"key": "value"}'),
                }.get(self.shape, tr('a JSON value such as "text" or 42'))
        return ""

    def _characters(self) -> str:
        if self.most is None:
            return (
                tr_plural("at least {count} character", "at least {count} characters", self.fewest)
                if self.fewest
                else ""
            )
        if self.fewest == self.most:
            return tr_plural("exactly {count} character", "exactly {count} characters", self.most)
        if self.fewest:
            return tr_plural(
                "{number} to {count} character",
                "{number} to {count} characters",
                self.most,
                number=figure(f"{self.fewest:,}"),
            )
        return tr_plural("at most {count} character", "at most {count} characters", self.most)

    def _options(self) -> str:
        if self.most is None:
            return (
                tr_plural("at least {count} option", "at least {count} options", self.fewest)
                if self.fewest
                else ""
            )
        if self.fewest == self.most:
            return tr_plural("exactly {count} option", "exactly {count} options", self.most)
        if self.fewest:
            return tr_plural(
                "{number} to {count} option",
                "{number} to {count} options",
                self.most,
                number=figure(f"{self.fewest:,}"),
            )
        return tr_plural("at most {count} option", "at most {count} options", self.most)


def fields_of(schema: Any) -> list[Field]:
    """One field for each property, in order. Invalid keywords are ignored."""
    properties, required = _properties(schema)
    return [_field(name, given, schema, name in required) for name, given in properties.items()]


def field_names(schema: Any) -> list[str]:
    return list(_properties(schema)[0])


def defaults_left_out(schema: Any, arguments: JsonObject) -> JsonObject:
    """The defaults that the schema declares for the arguments that were not given."""
    return {
        field.name: field.default
        for field in fields_of(schema)
        if field.name not in arguments and field.default is not None
    }


def _properties(schema: Any) -> tuple[JsonObject, set[str]]:
    """Each property's schema, and the names of those that are required."""
    top = _resolve(schema, schema)
    properties = _typed(top, "properties", dict) or {}
    required = {name for name in _typed(top, "required", list) or () if isinstance(name, str)}
    return properties | dict.fromkeys(sorted(required - properties.keys())), required


def _field(name: str, given: Any, root: Any, required: bool) -> Field:
    node = _resolve(given, root)
    declared = _typed(node, "type", str) or ""
    kind: FieldKind = _KINDS.get(declared, "json")
    counts = ("minLength", "maxLength")
    if declared == "array":
        choices = _choices(_resolve(node.get("items"), root))
        kind, counts = "choices" if choices else "json", ("minItems", "maxItems")
    elif choices := _choices(node):
        kind = "choice"
    fewest, most = (_typed(node, keyword, int) for keyword in counts)
    named_format = _typed(node, "format", str)
    return Field(
        name=name,
        kind=kind,
        label=visible(one_line(_typed(node, "title", str) or name, 200)),
        description=visible(described(_typed(node, "description", str) or "")).strip(),
        required=required,
        default=node.get("default"),
        secret=kind == "text" and node.get("writeOnly") is True,
        format=named_format if kind == "text" and named_format in _FORMATS else "",
        choices=choices,
        fewest=fewest,
        most=most,
        bounds=tuple((key, node[key]) for key in _BOUNDS if type(node.get(key)) in (int, float)),
        shape=declared if declared in ("array", "object") else "",
    )


def _choices(node: JsonObject) -> tuple[Choice, ...]:
    if values := _typed(node, "enum", list):
        titles = _typed(node, "enumNames", list) or []
        pairs = zip(values, titles + [None] * len(values), strict=False)
    elif (options := _options(node)) and all("const" in option for option in options):
        values = [option["const"] for option in options]
        pairs = zip(values, [option.get("title") for option in options], strict=True)
    else:
        pairs = zip([node.get("const")], [None], strict=True)
    return tuple(
        Choice(value, visible(title if title and isinstance(title, str) else as_text(value, 0)))
        for value, title in pairs
        if value is not None
    )


def _options(node: JsonObject) -> list[JsonObject]:
    """The alternatives of a union, without the one for null."""
    listed = _typed(node, "oneOf", list) or _typed(node, "anyOf", list) or []
    options = [option if isinstance(option, dict) else {} for option in listed]
    return [option for option in options if option.get("type") != "null"]


def _resolve(given: Any, root: Any) -> JsonObject:
    """Follow local references, and unwrap a type that is merely nullable."""
    node = dict(given) if isinstance(given, dict) else {}
    for _ in range(_MOST_STEPS):
        if isinstance(node.get("$ref"), str):
            inner = _look_up(node.pop("$ref"), root)
        elif len(_typed(node, "allOf", list) or ()) == 1:
            inner = node.pop("allOf")[0]
        elif len(options := _options(node)) == 1 and "const" not in options[0]:
            inner = options[0]
            node = {key: value for key, value in node.items() if key not in ("oneOf", "anyOf")}
        else:
            break
        if isinstance(inner, dict):
            node = inner | node
    types = [name for name in _typed(node, "type", list) or () if name != "null"]
    return node | {"type": types[0]} if len(types) == 1 else node


def _look_up(reference: str, root: Any) -> Any:
    start, *steps = unquote(reference).split("/")
    node = root if start == "#" else None
    for step in steps:
        key = step.replace("~1", "/").replace("~0", "~")
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _typed(node: JsonObject, key: str, kind: type) -> Any:
    value = node.get(key)
    return value if type(value) is kind else None


def _in_format(name: str, text: str) -> str | None:
    """`text` as the format spells it, or None if it does not fit."""
    try:
        match name:
            case "email":
                return text if re.fullmatch(r"[^@\s]+@[^@\s]+", text) else None
            case "uri":
                return text if urlsplit(text).scheme and len(text.split()) == 1 else None
            case "date":
                return date.fromisoformat(text).isoformat()
            case "date-time" if re.fullmatch(r"[\d-]{10}T[\d:.]{8,}(Z|[+-]\d\d:\d\d)", text):
                datetime.fromisoformat(text)
            case "date-time":
                # The format needs seconds and an offset; a time typed without one is local.
                moment = datetime.fromisoformat(text)
                return (moment if moment.tzinfo else moment.astimezone()).isoformat()
    except (ValueError, OverflowError, OSError):
        return None
    return text
