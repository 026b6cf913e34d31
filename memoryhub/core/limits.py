"""What the hub refuses. Each limit is far above real use, and refuses that item alone."""

MAX_FILE_BYTES = 10 * 1024 * 1024
# A logbook that has outgrown the other limit is the very file that needs rotating.
MAX_LOGBOOK_BYTES = 50 * 1024 * 1024
MAX_FILES_PER_PROJECT = 50_000
MAX_DEPTH = 16
MAX_QUERY_CHARACTERS = 1_000
MAX_REQUEST_BYTES = 16 * 1024 * 1024
MAX_ENTRY_CHARACTERS = 2_000
MAX_NOTE_CHARACTERS = 20_000
MAX_ARCHIVED_MESSAGES = 2_000
