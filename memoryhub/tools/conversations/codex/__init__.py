"""Codex: a file of JSON lines for each conversation, which it may archive or compress."""
