"""Keeps a command that was given no hub away from the folders that belong to one."""

import os
from collections.abc import Iterable

from memoryhub.archive.projects import local_checkouts
from memoryhub.core.errors import UsageError
from memoryhub.core.home import data_folder
from memoryhub.management.reporting import named_paths


def refuse_synced_folders(names: Iterable[str]) -> None:
    """Refuse to take a team's folder into this machine's own hub, which would rotate it a second time."""
    paths = named_paths(name for name in names if os.path.exists(name))
    if not (paths and (data_folder() / "sync").exists()):
        return
    from memoryhub.sync.client.state import remembered

    registered = {checkout.root for checkout in local_checkouts()}
    for state in remembered():
        is_meant = any(path.is_relative_to(state.root) or state.root.is_relative_to(path) for path in paths)
        if is_meant and state.root not in registered:
            raise UsageError(
                f"{state.root} is synced with {state.hub}. Add --hub {state.hub}, or set MEMORYHUB_HUB. "
                "To keep it in this machine's own hub too, `ingest` it first."
            )
