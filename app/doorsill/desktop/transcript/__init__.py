"""The chat as the user reads it."""
