"""Makes a form harmless when it is sent twice (`once`) or was left open (`shown`)."""
