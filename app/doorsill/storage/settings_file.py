"""Reading and saving settings.toml. The libraries that only saving needs are imported late."""

from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from doorsill.core.errors import ConfigError
from doorsill.core.files import write_atomically
from doorsill.core.formats.config_text import check_plain, naming, parse_toml, quoted, read_text
from doorsill.core.language import tr
from doorsill.core.messages.settings import Settings
from doorsill.core.text import visible

_KEYS = Settings.__struct_fields__
_RESTRICTIONS = ("zero_data_retention", "allowed_domains", "blocked_domains")


def read_settings(path: Path) -> Settings:
    """A missing file gives the defaults. Raises `ConfigError` with the key or line."""
    with naming(path):
        return _parsed(read_text(path))


@lru_cache(maxsize=1)
def _parsed(text: str) -> Settings:
    """A turn reads the file a dozen times, and checking it costs far more than reading it."""
    return _checked(parse_toml(text))


def change_settings(path: Path, values: dict[str, Any]) -> Settings:
    """Save values by key (`table.key` in a table); None restores a default. All or nothing."""
    import tomlkit

    from doorsill.storage.locks import saving

    check_plain(values)
    for key in values:
        _field(key)
    with saving(path), naming(path):
        text = read_text(path)
        parse_toml(text)
        document = tomlkit.parse(text.replace("\r\n", "\n"))
        for key, value in values.items():
            *tables, last = key.split(".")
            table: Any = document
            for name in tables:
                if not isinstance(table.get(name), dict):
                    table[name] = tomlkit.table()
                table = table[name]
            if value is None:
                table.pop(last, None)
                continue
            try:
                table[last] = value
            except ValueError as error:
                raise ConfigError(tr("{key} cannot take that value.", key=key)) from error
        changed = document.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n")
        settings = _checked(parse_toml(changed))
        write_atomically(path, changed.encode())
    return settings


def settings_with(settings: Settings, values: dict[str, Any]) -> Settings:
    """The settings as they would be with some top-level values changed. Nothing is saved."""
    for key in values:
        _field(key)
    return _checked(msgspec.to_builtins(settings) | values)


def _checked(values: dict[str, Any]) -> Settings:
    _check_misplaced(values)
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        _, found, place = str(error).rpartition(" - at `$.")
        if not found:
            raise ConfigError(visible(str(error))) from error
        key = place.rstrip("`").partition("[")[0]
        if key == "model_prices":
            raise ConfigError(
                tr(
                    'Write each line of [model_prices] as "model" = [3, 15], with the name '
                    "in quotes and the US dollars per million tokens in and out."
                )
            ) from error
        raise ConfigError(_requirement(key)) from error


def _check_misplaced(values: dict[str, Any], table: str = "") -> None:
    """Refuse a restriction that is misspelt or in the wrong table. Other unknown keys may stay."""
    for key, value in values.items():
        restricts = key in _RESTRICTIONS
        if isinstance(value, dict):
            _check_misplaced(value, key)
        elif table and key in _KEYS and (table in _KEYS or restricts):
            raise ConfigError(
                tr(
                    "{key} is inside [{table}]. Move it above the first table.",
                    key=key,
                    table=visible(table),
                )
            )
        elif not table and key in _RESTRICTIONS[1:]:
            raise ConfigError(
                tr("{key} belongs under [web_search] or [web_fetch]. Move it there.", key=key)
            )
        elif not restricts and (meant := get_close_matches(key.lower(), _RESTRICTIONS, 1, 0.85)):
            raise ConfigError(
                tr(
                    "There is no setting named {key}. Write {suggestion}.",
                    key=quoted(key),
                    suggestion=meant[0],
                )
            )


def _field(key: str) -> Any:
    """The type that `Settings` declares for a dotted key."""
    from msgspec import inspect

    declared: Any = inspect.type_info(Settings)
    for name in key.split("."):
        fields = {field.encode_name: field.type for field in getattr(declared, "fields", ())}
        if name not in fields:
            raise ConfigError(tr("There is no setting named {key}.", key=quoted(key)))
        declared = fields[name].type if isinstance(fields[name], inspect.Metadata) else fields[name]
    return declared


def _requirement(key: str) -> str:
    from msgspec import inspect

    match kind := _field(key):
        case inspect.LiteralType():
            names = ", ".join(quoted(str(value)) for value in kind.values)
            return tr("{key} must be one of {names}.", key=key, names=names)
        case inspect.IntType() | inspect.FloatType():
            return _number_requirement(key, kind, whole=isinstance(kind, inspect.IntType))
        case inspect.BoolType():
            return tr("{key} must be true or false.", key=key)
        case inspect.StrType(min_length=None):
            return tr("{key} must be text in quotes.", key=key)
        case inspect.StrType():
            return tr("{key} must be text in quotes, and cannot be empty.", key=key)
        case inspect.VarTupleType():
            return tr('{key} must be a list of texts, such as ["a", "b"].', key=key)
        case inspect.DictType():
            return tr('{key} must be a table with lines such as name = "value".', key=key)
    return tr("{key} must be a table. Put its settings under the line [{key}].", key=key)


def _number_requirement(key: str, kind: Any, *, whole: bool) -> str:
    least = f"{kind.ge or 0:g}"
    if kind.le is None:
        if whole:
            return tr("{key} must be a whole number of {least} or more.", key=key, least=least)
        return tr("{key} must be a number of {least} or more.", key=key, least=least)
    most = f"{kind.le:.0f}"
    if whole:
        return tr(
            "{key} must be a whole number from {least} to {most}.", key=key, least=least, most=most
        )
    return tr("{key} must be a number from {least} to {most}.", key=key, least=least, most=most)
