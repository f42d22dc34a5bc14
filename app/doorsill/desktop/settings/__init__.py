"""The settings window, made from the declaration in core.settings."""
