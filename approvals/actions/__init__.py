"""Every change in this app. Each action takes its actor, is one transaction, and writes the audit log."""
