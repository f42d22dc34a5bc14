"""Our own words among a server's, in the user's language. The server's stay exact."""

from doorsill.core.language import tr, tr_in, translated

_BUNDLED = " (part of Doorsill)"  # English


def described(text: str) -> str:
    """A title or description. Only one that is word for word Doorsill's own is translated."""
    return tr_in("own tool", text)


def with_translated_labels(launch: str) -> str:
    """The first line is the command or address, and each later one is "Label: value"."""
    target, *lines = launch.split("\n")
    return "\n".join([shown_target(target), *map(_with_exact_value, lines)])


def shown_target(target: str) -> str:
    """A command or an address is shown exactly. Only a bundled server has words in its place."""
    name = target.removesuffix(_BUNDLED)
    return target if name == target else tr("{builtin} (part of Doorsill)", builtin=name)


def _with_exact_value(line: str) -> str:
    """The user agrees to the value, so a translation that would change it is not used."""
    shown = translated(line)
    return shown if shown.endswith(line.partition(": ")[2] or line) else line
