from dataclasses import dataclass


@dataclass(frozen=True)
class GitPolicy:
    """What the job may do in one project's repository."""

    # Names or patterns, separated by commas or spaces. Empty for the default branch.
    rotation_branches: str = ""
    auto_commit: bool = False
    waves_in_git: bool = True
