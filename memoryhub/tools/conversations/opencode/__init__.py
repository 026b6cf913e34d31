"""opencode: rows in one SQLite database, which we hand out as JSON lines."""
