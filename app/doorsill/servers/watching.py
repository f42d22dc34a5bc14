"""Development mode: noticing that a server's own files have changed."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

from doorsill.core.errors import ConfigError
from doorsill.core.loading import load
from doorsill.servers.journal import Journal

# A server that writes these beside its code would restart itself without end.
_WRITTEN_BY_SERVERS = r"\.(log|jsonl|pid|tmp|db|sqlite3?)(-wal|-shm|-journal)?$"


async def watch(
    paths: Sequence[Path], stop: asyncio.Event, journal: Journal, changed: Callable[[], None]
) -> None:
    """Call `changed` after each burst of changes, until `stop` is set. Never cancel it."""
    await load("watchfiles")
    from watchfiles import Change, DefaultFilter, awatch

    patterns = (*DefaultFilter.ignore_entity_patterns, _WRITTEN_BY_SERVERS)
    is_source = DefaultFilter(ignore_entity_patterns=patterns)

    def changes_of(path: Path) -> AsyncIterator[set[tuple[Change, str]]]:
        if path.is_dir():
            # Judged from the folder down, which may itself lie in node_modules.
            return awatch(
                path,
                watch_filter=lambda how, file: is_source(how, file.removeprefix(str(path))),
                stop_event=stop,
                ignore_permission_denied=True,
            )
        # Editors save by replacing the file, which a watch on the file itself would not survive.
        return awatch(
            path.parent,
            watch_filter=lambda _, file: file == str(path),
            stop_event=stop,
            recursive=False,
        )

    async def follow(path: Path) -> None:
        try:
            if not path.exists():
                raise ConfigError("it does not exist")
            journal.state(f"Development mode: watching {path}")
            async for changes in changes_of(path):
                if not stop.is_set():
                    journal.state(f"{min(file for _, file in changes)} has changed. Restarting.")
                    changed()
        except (ConfigError, OSError, RuntimeError) as error:
            journal.mend(f'Cannot watch {path}: {error}. Correct "watch", then restart the server.')

    await asyncio.gather(*(follow(path.resolve()) for path in paths))
