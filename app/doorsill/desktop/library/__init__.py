"""Renaming, pinning, exporting and deleting chats."""
