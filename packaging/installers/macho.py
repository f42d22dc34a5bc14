"""Reading Apple's binaries on any system: their arm64 part, libraries and code signature."""

import hashlib
import struct
from collections.abc import Iterator

UNIVERSAL, THIN = b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe"
_ARM64 = 0x0100000C
_LOADS_LIBRARY = {0x0C, 0x80000018, 0x8000001F}  # plainly, weakly, or to export it again
_SEARCH_FOLDER = 0x8000001C
_CODE_SIGNATURE = 0x1D
_CODE_DIRECTORY = 0xFADE0C02
_HASHES = {1: "sha1", 2: "sha256", 3: "sha256", 4: "sha384"}


def arm64_part(binary: bytes) -> bytes:
    """Each part of a universal binary is signed by itself, so it stays valid when cut out."""
    if binary.startswith(UNIVERSAL):
        (count,) = struct.unpack_from(">I", binary, 4)
        for processor, _, start, size, _ in struct.iter_unpack(">5I", binary[8 : 8 + 20 * count]):
            if processor == _ARM64:
                return binary[start : start + size]
    return binary


def libraries(binary: bytes) -> list[str]:
    return [_path_in(command) for kind, command in _commands(binary) if kind in _LOADS_LIBRARY]


def search_folders(binary: bytes) -> list[str]:
    """What `@rpath` may stand for."""
    return [_path_in(command) for kind, command in _commands(binary) if kind == _SEARCH_FOLDER]


def fault(binary: bytes) -> str | None:
    """Why Apple silicon would refuse to run this binary, if it would."""
    if binary[:8] != THIN + struct.pack("<I", _ARM64):
        return "is not an arm64 binary"
    directories = list(_code_directories(binary))
    if not directories:
        return "has no code signature"
    if not all(_pages_match(binary, directory) for directory in directories):
        return "was changed after it was signed"
    for library in libraries(binary):
        if not library.startswith(("@", "/usr/lib/", "/System/")):
            return f"loads {library}, which a Mac does not have"
    return None


def _commands(binary: bytes) -> Iterator[tuple[int, bytes]]:
    at = 32
    for _ in range(struct.unpack_from("<I", binary, 16)[0]):
        kind, size = struct.unpack_from("<II", binary, at)
        yield kind, binary[at : at + size]
        at += size


def _path_in(command: bytes) -> str:
    (at,) = struct.unpack_from("<I", command, 8)
    return command[at:].split(b"\0")[0].decode()


def _code_directories(binary: bytes) -> Iterator[bytes]:
    for kind, command in _commands(binary):
        if kind == _CODE_SIGNATURE:
            start, size = struct.unpack_from("<II", command, 8)
            signature = binary[start : start + size]
            (count,) = struct.unpack_from(">I", signature, 8)
            for _, at in struct.iter_unpack(">II", signature[12 : 12 + 8 * count]):
                magic, length = struct.unpack_from(">II", signature, at)
                if magic == _CODE_DIRECTORY:
                    yield signature[at : at + length]


def _pages_match(binary: bytes, directory: bytes) -> bool:
    at, _, _, pages, limit, width, kind, _, shift = struct.unpack_from(">5I4B", directory, 16)
    code, page = binary[:limit], 1 << shift
    hashes = (
        hashlib.new(_HASHES[kind], code[start : start + page]).digest()[:width]
        for start in range(0, limit, page)
    )
    return b"".join(hashes) == directory[at : at + pages * width]
