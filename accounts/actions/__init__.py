"""Every change to accounts. Each action takes its actor, is one transaction, and writes the audit log."""
