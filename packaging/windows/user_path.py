"""Usage: user_path.py add|remove FOLDER

The installer's own strings end at 1,024 characters, which would cut a long PATH short.
"""

import sys


def changed(path: str, action: str, folder: str) -> str:
    """`path` with or without `folder`, and otherwise exactly as it was."""
    entries = path.split(";") if path else []
    others = [entry for entry in entries if entry.rstrip("\\").lower() != folder.lower()]
    if action == "remove":
        return ";".join(others)
    return ";".join([*entries, folder]) if others == entries else path


if sys.platform == "win32" and __name__ == "__main__":
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            old, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            old, kind = "", winreg.REG_EXPAND_SZ
        if new := changed(old, *sys.argv[1:]):
            winreg.SetValueEx(key, "Path", 0, kind, new)
        elif old:
            winreg.DeleteValue(key, "Path")
