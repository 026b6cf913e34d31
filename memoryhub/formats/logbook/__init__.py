"""Logbooks: one file that gains an entry at a time, and is read whole at each start."""
