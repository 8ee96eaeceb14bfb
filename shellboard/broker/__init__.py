"""The broker: one process per OS user that owns every terminal."""
