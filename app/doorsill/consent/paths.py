"""Resolving paths and addresses. A test here returns None when it cannot tell."""

import os.path
import posixpath
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from doorsill.consent import windows_paths

MAX_PATH = 4096

# Some servers trim, expand or decode these before they use a path, and we cannot know which.
_AMBIGUOUS = re.compile(
    r"""[\x00-\x1f*]|[\s"']$|\$[{(A-Z]|%(2[eEfF]|5[cC]|[A-Z_]{3,}%)|\{.*,.*\}"""
)
# These lead somewhere else in each process that opens them.
_PER_PROCESS = re.compile(r"/+(proc|dev/(fd|stdin|stdout|stderr))(/|$)")
# Through these, macOS reaches a file by its number, or by a second name that is no link.
_MAC_ALIASES = re.compile(r"(?i)/+\.(vol|nofollow|resolve)(/|$)")
_MAC_DATA_VOLUME = re.compile(r"(?i)^/System/Volumes/Data(/|$)")
_URL = re.compile(
    r"https?://(?P<host>[a-z0-9_-]+(\.[a-z0-9_-]+)*)\.?(?P<port>:[0-9]{1,5})?([/?#][^\s\\]*)?",
    re.IGNORECASE | re.ASCII,
)
_OCTET = r"(25[0-5]|2[0-4]\d|1?[1-9]?\d|10\d)"


class Disk(NamedTuple):
    """The file system that a server sees."""

    home: str = ""
    windows: bool = False
    follow_links: Callable[[str], str] | None = None  # None: a remote one, compared as text


def local_disk() -> Disk:
    follow = real_mac_path if sys.platform == "darwin" else os.path.realpath
    return Disk(str(Path.home()), sys.platform == "win32", follow)


def real_mac_path(path: str) -> str:
    """macOS shows the users' files twice: at the top of the disk, and in its data volume."""
    return _MAC_DATA_VOLUME.sub("/", os.path.realpath(path))


class ResolvedPath(NamedTuple):
    """An absolute path, and every location that a server might reach through it."""

    written: str  # absolute, with "." and ".." worked out as text
    real: tuple[str, ...]  # where it may lead: ".." can be worked out before a link or after it
    folded: frozenset[str]  # all of those, as a file system that ignores case takes them


def resolve_path(path: str, disk: Disk) -> ResolvedPath | None:
    """Returns None for a relative path, and for one that a server might read in another way."""
    if len(path) > MAX_PATH or _AMBIGUOUS.search(path):
        return None
    windows = disk.windows or (not disk.follow_links and bool(re.match(r"[a-zA-Z]:", path)))
    if re.match(r"~([/\\]|$)", path):
        path = (disk.home or "/~") + path[1:]
    if windows:
        return _resolve_on_windows(path, disk)
    if not path.startswith("/") or "\\" in path:
        return None
    written = posixpath.normpath("/" + path.lstrip("/"))
    if not disk.follow_links:
        return _resolved_path(written, (written,))
    if any(kind.match(name) for kind in (_PER_PROCESS, _MAC_ALIASES) for name in (path, written)):
        return None
    return _resolved_path(
        written, tuple(dict.fromkeys(map(disk.follow_links, dict.fromkeys((path, written)))))
    )


def _resolve_on_windows(path: str, disk: Disk) -> ResolvedPath | None:
    if not (written := windows_paths.normalised(path)):
        return None
    follow = disk.follow_links
    if not follow:
        return _resolved_path(written, (written,))
    others = windows_paths.possible_drive_paths(written)
    if drive_path := windows_paths.drive_path(written):
        # ".." may be worked out before a link or after it.
        spellings = (path, written) if path[1:2] == ":" else (drive_path,)
        return _resolved_path(written, tuple(dict.fromkeys(map(follow, spellings))), *others)
    # A share is compared as text, since a look at it would send the user's sign-in to its host.
    if not others:
        return _resolved_path(written, (written,))
    # A server that runs outside any container finds it on a drive, perhaps through a link.
    on_home_drive = (disk.home[:2] if disk.home[1:2] == ":" else "C:") + others[0][2:]
    linked = follow(on_home_drive)
    real = (written,) if fold_case(linked) == fold_case(on_home_drive) else (written, linked)
    return _resolved_path(written, real, *others)


def _resolved_path(written: str, real: tuple[str, ...], *possible: str) -> ResolvedPath:
    return ResolvedPath(written, real, frozenset(map(fold_case, (written, *real, *possible))))


def is_file_uri(text: str) -> bool:
    return text[:5].lower() == "file:"


def file_path(uri: str) -> str:
    """The path in a file: URI. One with a host gives a string that never resolves."""
    path = re.sub(r"(?i)^file:(//(localhost)?(?=/))?(/(?=[a-z](:|%3a)))?", "", uri)
    return unquote(path.replace("//", "\0", 1))


def contains(folder: str, path: str) -> bool:
    separator = "/" if folder.startswith("/") else "\\"
    return path == folder or path.startswith(folder.rstrip(separator) + separator)


def any_contains(folders: Iterable[str], path: str) -> bool:
    return any(contains(folder, path) for folder in folders)


def is_under(target: ResolvedPath | None, folder: str, resolved: str) -> bool | None:
    """True if the path surely lies in the folder, and False if it does on no file system."""
    if target is None:
        return None
    if resolved in target.real[0] and all(contains(resolved, path) for path in target.real):
        return True
    for name in (fold_case(folder), fold_case(resolved)):
        for path in target.folded:
            if name in path and contains(name, path):
                return None
    return False


def is_above(target: ResolvedPath, *folders: str) -> bool:
    return any(contains(path, fold_case(folder)) for path in target.folded for folder in folders)


def fold_case(path: str) -> str:
    return path.lower() if path.isascii() else unicodedata.normalize("NFKC", path).casefold()


def host_of(url: str) -> str | None:
    """The host, with any port. Returns None unless every URL parser would agree on it."""
    found = _URL.fullmatch(url)
    if not found:
        return None
    host = found["host"].lower()
    # 2130706433 and 0x7f.1 are both 127.0.0.1.
    numeric = re.fullmatch(r"\d+|0x[0-9a-f]*", host.rpartition(".")[2])
    if numeric and not re.fullmatch(rf"({_OCTET}\.){{3}}{_OCTET}", host):
        return None
    return host + (found["port"] or "")


def is_at(url: str, wanted: str) -> bool | None:
    """`wanted` is a host, perhaps with a port; "*." in front takes in its subdomains."""
    address = host_of(url)
    if address is None:
        return None
    host, _, port = address.partition(":")
    domain, _, wanted_port = wanted.removeprefix("*.").partition(":")
    below = host.endswith(f".{domain}")
    if host != domain and not below:
        return False
    exact = (host == domain or wanted.startswith("*.")) and wanted_port in ("", port)
    return True if exact else None


def starts_with(uri: str, prefix: str) -> bool | None:
    """A prefix ends at a boundary: "notes://a" does not take in "notes://ab"."""
    plain = unquote(unquote(uri))
    if re.search(r"(^|[/:])\.\.?([/?#]|$)|[\\\x00-\x1f]|^\s", plain):
        return None
    rest = uri[len(prefix) :]
    if uri.startswith(prefix) and (prefix[-1:] in "/:?#" or rest[:1] in "/?#"):
        return True
    squeezed = [re.sub("/+", "/", fold_case(text)) for text in (plain, unquote(prefix))]
    return None if squeezed[0].startswith(squeezed[1]) else False
