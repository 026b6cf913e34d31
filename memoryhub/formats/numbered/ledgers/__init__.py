"""Finds the sessions that a ledger tells of."""

from memoryhub.formats.numbered.ledgers.ledger import scan_ledger
from memoryhub.formats.numbered.ledgers.model import Form, Ledger, LedgerEntry

__all__ = ["Form", "Ledger", "LedgerEntry", "scan_ledger"]
