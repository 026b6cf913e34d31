"""Opens a project's memory for `brief`, `mcp` and the hooks. Django is imported only once that is asked."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from memoryhub.agents.interface import Opener, ProjectMemory
from memoryhub.core.errors import HubDownError
from memoryhub.core.full_disk import full_disk
from memoryhub.management.starting import loading_for_good

HOOK_LOCK_SECONDS = 0.5


def opener(hub: str, *, for_hook: bool = False) -> Opener:
    """Return the function that opens a project's memory.

    `hub` is the address of a team's hub, or empty for this machine's database.
    """
    if not hub:
        return partial(open_memory, wait=HOOK_LOCK_SECONDS) if for_hook else open_memory
    from memoryhub.sync.client.memory import open_remote

    # A hook syncs last. If its note waited for the hub, it would be given up on and written again.
    return lambda name: nullcontext(open_remote(hub, name, push_notes=not for_hook))


@contextmanager
def open_memory(name: str | None, wait: float = 10) -> Iterator[ProjectMemory]:
    """Open a project's memory in this machine's database.

    `wait` is the seconds for which a locked database is waited for.
    """
    import django
    from django.apps import apps
    from django.db import Error, connection

    if not apps.ready:
        with loading_for_good():
            django.setup()
    from memoryhub.agents.operations.local import LocalAgent, LocalMemory
    from memoryhub.archive.projects import find_checkout
    from memoryhub.management.database import ensure_database

    try:
        if connection.vendor == "sqlite":
            connection.settings_dict["OPTIONS"]["timeout"] = wait
        else:
            connection.settings_dict["OPTIONS"].setdefault("connect_timeout", math.ceil(wait))
            connection.cursor().execute("SELECT set_config('lock_timeout', %s, false)", [f"{wait}s"])
        ensure_database()
        yield LocalMemory(LocalAgent(None), find_checkout(name))
    except Error as error:
        raise full_disk(error) or HubDownError(f"The database cannot be used: {error}") from error
    finally:
        # Each call may come in a thread of its own, with a connection of its own.
        connection.close()
