"""The REST API for accounts."""
