"""What agents can do, over one connection each. `shellboard mcp` and `shellboard request` are its clients."""
