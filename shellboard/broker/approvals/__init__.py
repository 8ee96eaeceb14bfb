"""Drafts and their runs: a credential is used only for the exact command that people approved."""
