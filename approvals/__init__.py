"""Credentials, fixed programs, drafts, decisions and runs."""
