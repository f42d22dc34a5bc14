"""Launching MCP servers and talking to them."""
