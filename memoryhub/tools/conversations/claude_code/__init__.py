"""Claude Code: a file of JSON lines for each conversation, in a folder for each starting place."""
