"""Where a server's tokens are, for code that must not load the SDK to find out."""

import hashlib
from pathlib import Path

KEY_NAME = "DOORSILL_OAUTH_KEY"  # the secret that they are encrypted with


def token_folder(data: Path, server: str) -> Path:
    return data / "sign-ins" / hashlib.sha256(server.encode()).hexdigest()[:32]
