"""Finding and reading other hosts' server files. Nothing here writes, runs or connects."""

from doorsill.servers.importing.files import import_file
from doorsill.servers.importing.locations import find_files

__all__ = ["find_files", "import_file"]
