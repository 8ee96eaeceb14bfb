"""Every change to a session. Each action takes its actor, is one transaction, and writes the audit log."""
