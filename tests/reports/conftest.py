from helpers.engine import engine
from helpers.window import window

__all__ = ["engine", "window"]
