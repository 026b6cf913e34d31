"""Entries on their way into the agents' files, and hand-written items on their way back."""
