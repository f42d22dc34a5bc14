"""The bundled MCP server for Markdown notes."""
