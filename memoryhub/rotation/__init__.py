"""The rotation plan, and the one job that carries it out for a local database or a remote hub. No Django."""
