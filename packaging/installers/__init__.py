"""Builds Doorsill's downloads: a pinned Python, that system's wheels and a small launcher."""
