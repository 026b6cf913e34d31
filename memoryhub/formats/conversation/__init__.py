"""Conversations with a coding tool, as the hub writes them down to be read, searched and cited."""
