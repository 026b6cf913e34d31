"""A briefing straight from a folder, for when the hub is busy, broken or far away."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from pathlib import Path

from memoryhub.agents.briefing.budget import Budget
from memoryhub.agents.briefing.commits import GIT_SECONDS, find_new_commits
from memoryhub.agents.briefing.compose import compose_briefing
from memoryhub.agents.interface import A_PERSON, Briefing, Listener
from memoryhub.core.errors import HubError
from memoryhub.core.git import time_limit
from memoryhub.core.memory_items import one_line
from memoryhub.core.secrets import Secret, find_secrets, mask
from memoryhub.core.text import read_lines, sha256
from memoryhub.core.waves import locate_in_wave
from memoryhub.folders.disk import read_file
from memoryhub.folders.listing import list_memory
from memoryhub.folders.memory_export import Publication
from memoryhub.rotation.in_git.uncommitted import uncommitted_notices, uncommitted_rotations

WITHOUT_HUB = "The hub cannot be used, so this is from the folder alone: semantic memory is as last exported."


def brief_folder(
    root: Path,
    budget: Budget,
    *,
    project: str = "",
    today: date | None = None,
    memory: Publication | None = None,
    listener: Listener = A_PERSON,
    logbooks: Collection[str] = (),
) -> Briefing:
    listing = list_memory(root, with_waves=False, logbooks=logbooks)
    paths = listing.files
    return compose_briefing(
        project or root.name,
        paths,
        partial(read_folder, root),
        today=today or datetime.now().astimezone().date(),
        budget=budget,
        memory=memory,
        listener=listener,
        logbooks=logbooks,
        notice=f"{'' if memory else WITHOUT_HUB} {git_notice(root, paths)}".strip(),
        skipped=listing.skipped,
        modified={path: status.st_mtime for path, status in paths.items()},
        commits_since=lambda handoff: find_new_commits(root, handoff, paths),
    )


def git_notice(root: Path, paths: Iterable[str]) -> str:
    """Tell an agent of a rotation that is not committed, lest it take the cuts for damage and revert them."""
    live = [path for path in paths if not locate_in_wave(path)]
    with suppress(HubError, OSError), time_limit(GIT_SECONDS):
        for notice in uncommitted_notices(uncommitted_rotations(root, live)):
            return f"{one_line(notice.message)}: commit the cuts and their wave together, and revert neither."
    return ""


def read_folder(
    root: Path,
    paths: Iterable[str],
    known_secrets: Callable[[list[str]], Mapping[str, list[Secret]]] = lambda digests: {},
    scrub: Callable[[bytes], bytes] = bytes,
) -> dict[str, list[str]]:
    """The masked lines of each file that can be read. A content whose secrets are known is not scanned."""
    contents = {}
    for path in paths:
        with suppress(HubError):
            contents[path] = scrub(read_file(root, path) or b"")
    known = known_secrets([sha256(data) for data in contents.values()])
    texts = {}
    for path, data in contents.items():
        lines, secrets = read_lines(data), known.get(sha256(data))
        texts[path] = mask(lines, find_secrets(lines) if secrets is None else secrets)
    return texts
