"""Entries of semantic memory: their wording, scope, citations and history."""
