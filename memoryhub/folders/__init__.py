"""A project's folder on disk: finding it, reading it and writing to it safely."""
