"""The search across chats and the command palette, which share one box."""
