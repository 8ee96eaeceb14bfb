"""Features that are timed through a real browser, CLI or MCP client. Each module has one `measure`."""
