"""The database, the user's files and secrets."""
