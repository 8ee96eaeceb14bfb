"""`shellboard mcp`: the broker's tools, for an agent."""
