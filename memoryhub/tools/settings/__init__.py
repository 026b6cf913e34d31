"""Edits to the tools' settings and instruction files, which keep all that people wrote there."""
