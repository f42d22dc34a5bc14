"""Plain values and the link's messages."""
