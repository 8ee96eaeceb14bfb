"""Cards: what a session is doing, made on its machine."""
