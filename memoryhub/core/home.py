"""The data folder, in which this machine keeps the hub's own files."""

import os
from contextlib import suppress
from pathlib import Path


def data_folder() -> Path:
    """Where this machine keeps the hub's own files. It may not exist yet."""
    if chosen := os.environ.get("MEMORYHUB_HOME"):
        # Cron and agents start us anywhere, so a relative path is not taken from the working directory.
        return Path.home() / Path(chosen).expanduser()
    return usual_data_folder()


def usual_data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("memoryhub", appauthor=False)


def keep_private(database: Path) -> None:
    """Create a SQLite file that only its owner can read, or take other users' rights to one away.

    The folder may be open to all, and SQLite would follow the umask. Its journals take the file's mode.
    """
    # If it cannot be done, SQLite will say what is wrong with the place.
    with suppress(OSError):
        if not database.exists():
            database.touch(0o600)
        for file in (database, *(Path(f"{database}-{end}") for end in ("wal", "shm", "journal"))):
            if file.exists() and (mode := file.stat().st_mode & 0o777) & 0o007:
                file.chmod(mode & 0o700)
