"""The dialogs that put the engine's questions to the user."""
