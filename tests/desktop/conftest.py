from helpers.window import window

__all__ = ["window"]
