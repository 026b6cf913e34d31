"""Get and brief. Cold waves are for people, unless a project lets its agents in."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from memoryhub.agents.briefing import Budget, compose_briefing, read_folder
from memoryhub.agents.briefing.commits import NewCommits, find_new_commits
from memoryhub.agents.briefing.folder import git_notice
from memoryhub.agents.interface import A_PERSON, DEFAULT_LINES, Briefing, Excerpt, Listener
from memoryhub.archive.access import Actor
from memoryhub.archive.background import NO_WORKER
from memoryhub.archive.checkout_progress import outdated_documents
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.logbooks import logbooks_to_read
from memoryhub.archive.models import Blob, Checkout, Document, Project, Role, WaveFile
from memoryhub.archive.personal_files import personal_in
from memoryhub.archive.reading import read_documents, shown_lines
from memoryhub.archive.screening import Screen
from memoryhub.archive.waves import altered_files
from memoryhub.core.errors import ForbiddenError, HubError, NotFoundError, UsageError
from memoryhub.core.layout import Tier
from memoryhub.core.secrets import Secret
from memoryhub.core.text import count
from memoryhub.core.waves import locate_in_wave
from memoryhub.distill.export.publication import live_files, publication_for
from memoryhub.folders.listing import Listing, is_storable, list_memory
from memoryhub.formats.registry import classify

# About 17,000 tokens of English. The MCP server pages below this.
MAX_EXCERPT_BYTES = 60_000
FOLDER_WAIT_SECONDS = 0.5
UNREADABLE = "The folder cannot be read now, so this is as the hub last saw it."
_BEHIND = "The folder may have changed since. This is as the hub last saw it."
_OUTDATED = "This checkout holds an older version of the file. This is the project's."


class StoredFile(NamedTuple):
    path: str
    blob: Blob
    tier: str
    notices: list[str]
    # The companion that holds it, if it is a transcript or a personal file.
    holder: Project | None = None


def catch_up(checkout: Checkout) -> list[str]:
    """Ingest a folder of this machine, or give a notice. The reason is left out: it names server paths."""
    try:
        if checkout.is_local:
            ingest_checkout(checkout, wait=FOLDER_WAIT_SECONDS)
    except HubError:
        return [UNREADABLE]
    return []


def _await_ingest(checkout: Checkout) -> list[str]:
    """Leave the ingest to a worker, as a GET must, and give a notice if that has not done it in time."""
    from memoryhub.search.freshness import await_worker  # too heavy for a hook

    lag = await_worker([checkout] if checkout.is_local else [])
    if lag.is_behind:
        return [_BEHIND if lag.has_worker else f"{_BEHIND} {NO_WORKER}"]
    return [UNREADABLE] if lag.unreadable else []


def brief(actor: Actor, checkout: Checkout, budget: Budget, listener: Listener = A_PERSON) -> Briefing:
    """Compose a checkout's briefing.

    It comes from the folder if that is here, to be fresh without writing to the database. Else it comes from
    the archive.
    """
    project = checkout.project
    actor.require(Role.READER, project)
    logbooks = logbooks_to_read(checkout, checkout.root) if checkout.is_local else checkout.known_logbooks
    compose = partial(
        compose_briefing,
        project.slug,
        today=project.today(),
        budget=budget,
        listener=listener,
        logbooks=logbooks,
        memory=publication_for(project, checkout)[0],
    )
    if checkout.is_local:
        with suppress(HubError):
            listing = list_memory(checkout.root, with_waves=False, logbooks=logbooks)
            if listing.files or not live_files(checkout):
                return _brief_screened(actor, checkout, listing, compose)
    notice = UNREADABLE if checkout.is_local else ""
    return compose(live_files(checkout), read_documents(checkout), notice=notice, skipped=checkout.skipped)


def _brief_screened(
    actor: Actor, checkout: Checkout, listing: Listing, compose: Callable[..., Briefing]
) -> Briefing:
    """Compose from a folder, with its files' names and contents as they would be stored."""
    root, screen = checkout.root, Screen(checkout.project)
    personal = personal_in(checkout, listing.files) if actor.user else ()
    real = {screen.name(path): path for path in listing.files if path not in personal}

    def read(names: list[str]) -> dict[str, list[str]]:
        texts = read_folder(root, map(real.__getitem__, names), _known_secrets, screen.scrubber.content)
        return {name: texts[real[name]] for name in names if real[name] in texts}

    def commits_since(names: list[str]) -> NewCommits:
        # A role in the project gives its memory, not its repository. Only the shell is known to have that.
        handoff, is_shell = [real[name] for name in names], actor.user is None
        return find_new_commits(
            root, handoff, listing.files, with_subjects=is_shell, scrub=screen.scrubber.text
        )

    return compose(
        list(real),
        read,
        notice=git_notice(root, listing.files),
        skipped=[screen.name(path) for path in listing.skipped],
        modified={name: listing.files[path].st_mtime for name, path in real.items()},
        commits_since=commits_since,
    )


def _known_secrets(digests: list[str]) -> dict[str, list[Secret]]:
    rows = Blob.objects.filter(pk__in=digests).values_list("pk", "findings__secrets")
    return {digest: secrets or [] for digest, secrets in rows}


def get(
    actor: Actor,
    checkout: Checkout,
    path: str,
    start: int = 1,
    lines: int = DEFAULT_LINES,
    column: int = 1,
    *,
    hurry: bool = False,
) -> Excerpt:
    """Lines of a stored file, so that no path can name anything but memory."""
    actor.require(Role.READER, checkout.project)
    if start < 1 or lines < 1:
        raise UsageError("`from` and `lines` count from 1.")
    file = open_file(actor, checkout, path, hurry=hurry)
    path, notices, text = file.path, file.notices, shown_lines(file.blob)
    if start > max(len(text), 1):
        raise UsageError(f"{path} has only {count(len(text), 'line')}.")
    if column > max(width := len(text[start - 1]) if text else 0, 1):
        raise UsageError(f"Line {start} has only {count(width, 'character')}. Leave `column` out.")

    wanted = "\n".join(text[start - 1 : start - 1 + lines])[column - 1 :]
    shown = wanted.encode()[:MAX_EXCERPT_BYTES].decode(errors="ignore")
    is_cut = len(shown) < width - column + 1
    if shown != wanted and "\n" in shown:
        shown = shown.rpartition("\n")[0]
    excerpt: Excerpt = {
        "path": path,
        "tier": file.tier,
        "start_line": start,
        "end_line": min(start + shown.count("\n"), len(text)),
        "total_lines": len(text),
        "text": shown,
        "notices": notices,
    }
    if is_cut:
        excerpt["next_column"] = column + len(shown)
        notices.append(f"Line {start} is cut, being too long for one answer. `column` reads on in it.")
    return excerpt


def open_file(actor: Actor, checkout: Checkout, path: str, *, hurry: bool = False) -> StoredFile:
    """The copy whose lines a search cites: it covers every checkout and seal, but no outdated file."""
    path = _checked_path(checkout, path)
    notices = _await_ingest(checkout) if hurry else catch_up(checkout)
    documents = checkout.project.documents.present().filter(path=path)
    altered = altered_files(checkout.project_id) if locate_in_wave(path) else ()
    copies = list(documents.exclude(pk__in=altered).order_by("-checkout__is_leading", "pk"))
    if not copies and (kept := _in_companion(actor, checkout.project, path)):
        return StoredFile(path, kept.blob, kept.tier, [], kept.project)
    if not copies:
        return StoredFile(path, _sealed_blob(checkout, path), Tier.COLD, notices)
    copies.sort(key=lambda copy: copy.checkout_id != checkout.pk)
    outdated = outdated_documents(checkout.project_id) if len({one.blob_id for one in copies}) > 1 else set()
    chosen = min(copies, key=lambda copy: copy.pk in outdated)
    if chosen.blob_id != copies[0].blob_id and copies[0].checkout_id == checkout.pk:
        notices.append(_OUTDATED)
    return StoredFile(path, chosen.blob, chosen.tier, notices)


def _checked_path(checkout: Checkout, path: str) -> str:
    """The path from the project's root, unless it is closed to agents."""
    path = path.removeprefix(f"{checkout.path}/").removeprefix("./")
    if "\0" in path or not is_storable(path):
        raise _no_such_file(checkout, path)
    if file := classify(path):
        _refuse_cold(checkout.project, file.tier)
    return path


def _in_companion(actor: Actor, project: Project, path: str) -> Document | None:
    companions = actor.sources(of=[project]).exclude(parent=None)
    if kept := Document.objects.present().filter(checkout__project__in=companions, path=path).first():
        _refuse_cold(project, kept.tier)
    return kept


def _refuse_cold(project: Project, tier: str) -> None:
    if tier == Tier.COLD and not project.agents_search_cold:
        raise ForbiddenError("Cold files are closed to agents here. A person can open them in memoryhub.")


def _no_such_file(checkout: Checkout, path: str) -> NotFoundError:
    return NotFoundError(f"{checkout.project} has no memory file {path[:300]!r}. Paths start at its root.")


def _sealed_blob(checkout: Checkout, path: str) -> Blob:
    if place := locate_in_wave(path):
        seals = WaveFile.objects.filter(
            wave__project=checkout.project, wave__name=place[0].name, path=place[1]
        )
        if sealed := seals.order_by("wave").last():
            return sealed.blob
    raise _no_such_file(checkout, path)
