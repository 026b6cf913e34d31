"""The whole hub as one file of gzipped JSON lines. docs/recovery.md gives the format."""

from memoryhub.archive.backup.load import load_backup
from memoryhub.archive.backup.write import write_backup
from memoryhub.archive.backup_copies import remove_abandoned_copies

__all__ = ["load_backup", "remove_abandoned_copies", "write_backup"]
