"""Summaries by a model: in an attested enclave, or on the machine's own loopback."""
