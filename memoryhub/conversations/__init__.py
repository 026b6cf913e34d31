"""Keeps people's conversations with their tools: the exact records, and a transcript of what was said."""
