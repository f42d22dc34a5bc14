"""Format 1 stored what a server launches beside each grant, with its variables filled in."""

import re
import sqlite3

from doorsill.core.formats.secret_names import is_secret_name


def erase_variable_values(connection: sqlite3.Connection) -> None:
    """Runs before the backup is made, and leaves a database that is still valid in format 1."""
    connection.create_function("without_launch", 1, _without_launch)
    connection.execute("UPDATE pins SET shown = without_launch(shown)")
    # A cached catalog may quote a value that was not known to be a secret.
    connection.execute("DELETE FROM cache WHERE key GLOB 'catalog/*'")


def _without_launch(shown: str) -> str:
    """Nothing says which parts of the launch came from variables, so all of it goes."""
    tool = "\n".join(line for line in shown.split("\n") if not line.startswith("server"))
    for name, value in re.findall(r'(?m)^server\.env\.(\S+): "(.{4,})"$', shown):
        if is_secret_name(name):
            tool = tool.replace(value, "***")
    return tool
