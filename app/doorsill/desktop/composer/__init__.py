"""Where the user writes, and what becomes of their words until they are stored."""
