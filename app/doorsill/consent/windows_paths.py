"""The ways in which a path is spelled on Windows: drives, shares, WSL and containers."""

import ntpath
import os
import posixpath
import re
from string import ascii_uppercase

_LONG_PREFIX = re.compile(r"^\\\\\?\\(?=[a-zA-Z]:\\)|(?<=^\\\\)\?\\UNC\\", re.IGNORECASE)
# Windows ignores a trailing dot or space, reads ":" as a stream, and expands %name% in any case.
_UNCLEAR = re.compile(r":|[^./\\][. ]+([/\\]|$)|%[a-zA-Z_]{3,}%")
_SHARE = re.compile(r"\\\\(?P<host>\w[\w.$-]*)\\(?P<share>[^\\.][^\\]*)")
# Every computer shares its drives under these names, so the host may be this one.
_WHOLE_DRIVE = re.compile(r"(?i)([a-z]|admin)\$")
_LOOPBACK = re.compile(r"(?i)localhost|127(\.\d+)*|.*\.ipv6-literal\.net")
_WSL = re.compile(r"(?i)^\\\\wsl(\$|\.localhost)\\[^\\]+")
# This is where WSL, Git Bash, Cygwin and Docker Desktop show the drives.
_MOUNTED_DRIVE = re.compile(r"(?i)(/mnt|/cygdrive|/host_mnt|/run/desktop/mnt/host)?/([a-z])(/.*|$)")


def without_long_prefix(path: str) -> str:
    """Rust and Node.js write real paths with this prefix, whose "?" is no wildcard."""
    return _LONG_PREFIX.sub("", path)


def normalised(path: str) -> str | None:
    """The path with "." and ".." worked out, or None if it is relative or may be read two ways."""
    path = without_long_prefix(path)
    has_drive = re.match(r"[a-zA-Z]:[/\\]", path)
    if _UNCLEAR.search(path[2:] if has_drive else path):
        return None
    if has_drive:
        return ntpath.normpath(path)
    if re.match(r"/(?![/\\])", path):  # It is a container's, or one of WSL's.
        return None if "\\" in path else posixpath.normpath(path)
    found = _SHARE.match(path.replace("/", "\\"))
    if not found or _WHOLE_DRIVE.fullmatch(found["share"]) or _is_this_computer(found["host"]):
        return None
    return re.sub(r"(?i)^\\\\wsl\$", r"\\\\wsl.localhost", ntpath.normpath(path))


def _is_this_computer(host: str) -> bool:
    name = os.environ.get("COMPUTERNAME", "").lower()
    return bool(_LOOPBACK.fullmatch(host)) or host.partition(".")[0].lower() == name


def share_of(path: str) -> str:
    """The host and share of a network path, in one spelling. Any other path has none."""
    is_network = re.match(r"[/\\]{2}", path)
    return ntpath.splitdrive(path.replace("/", "\\"))[0].lower() if is_network else ""


def is_team_share(folder: str) -> bool:
    """Whether the folder is on a share other than WSL's, whose top is a whole disk."""
    return bool(share_of(folder)) and not _WSL.match(folder)


def drive_path(written: str) -> str | None:
    """The path on a drive of this computer that a normalised path is known to mean."""
    if written[1:2] == ":":
        return written
    found = _MOUNTED_DRIVE.fullmatch(_WSL.sub("", written).replace("\\", "/"))
    if not found or not (found[1] or written.startswith("/")):
        return None
    return ntpath.normpath(f"{found[2].upper()}:/{found[3]}")


def possible_drive_paths(written: str) -> list[str]:
    """Where a container's path, or one in a shared Users folder, may lie on this computer."""
    share = share_of(written)
    if not (written.startswith("/") or share.endswith("\\users")):
        return []
    rest = written[share.rindex("\\") :] if share else written.replace("/", "\\")
    return [f"{letter}:{rest}" for letter in ascii_uppercase]
