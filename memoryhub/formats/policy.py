from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    """The numbers that govern one project's rotation."""

    window: int = 10
    # How many of the window's sessions keep their file in sessions/. None keeps them all.
    session_files_kept: int | None = None
    cadence: int = 10
    max_hot_lines: int = 500
    max_hot_tokens: int = 12_000
    # Over a limit, task entries leave until the hot files are at this share of both limits.
    target_percent: int = 60
    task_sessions_kept: int = 2
    # A threshold rotation that stays over the limit must cut at least this share.
    min_cut_percent: int = 20
