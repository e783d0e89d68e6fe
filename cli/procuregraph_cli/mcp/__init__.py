"""The MCP server: tools with which an AI agent spends its own grant, and nothing more."""
