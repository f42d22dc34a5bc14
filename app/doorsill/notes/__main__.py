"""Serve the notes over stdio: `python -m doorsill.notes`."""

import os

from doorsill.notes.roots import launch_folders
from doorsill.notes.server import NotesServer

if __name__ == "__main__":
    NotesServer(launch_folders(os.environ)).run()
