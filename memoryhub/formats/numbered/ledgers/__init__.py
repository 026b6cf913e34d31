"""Finds the sessions that a ledger tells of."""
