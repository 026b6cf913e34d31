"""Working-memory documents: one task's decisions, files, progress and open questions."""
