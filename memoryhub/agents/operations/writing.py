"""Notes, checkpoints, proposals and evicted messages."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from memoryhub.agents.interface import Citation, ClashingEntry, Proposal, Written
from memoryhub.agents.notes import plain_text, plain_title, write_checkpoint, write_note
from memoryhub.agents.operations.reading import catch_up, open_file
from memoryhub.archive.access import Actor
from memoryhub.archive.blobs import store_blobs
from memoryhub.archive.models import MESSAGES_MACHINE, Checkout, Project, Role
from memoryhub.archive.projects import register_checkout
from memoryhub.archive.screening import scrubber_of
from memoryhub.archive.store import age_logs, store_snapshot
from memoryhub.core.errors import DiskFullError, HubError, UsageError
from memoryhub.core.full_disk import explain_full_disk
from memoryhub.core.git.state import in_main_worktree
from memoryhub.core.limits import MAX_ARCHIVED_MESSAGES, MAX_FILE_BYTES
from memoryhub.core.memory_items import one_line
from memoryhub.core.text import sha256
from memoryhub.core.window import Message, message_text
from memoryhub.distill.entries.citations import locate_lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import propose_entry
from memoryhub.distill.entries.scope import TEAM, Scope
from memoryhub.folders.snapshot import SeenFile, Snapshot

_ROLE_CHARACTERS = 40
_CLASHES_NAMED = 5


def note(actor: Actor, checkout: Checkout, text: str, title: str = "") -> Written:
    """Append a note to today's log.

    Only the file is written, so notes never queue for the database. Search and get ingest first.
    A worktree is ingested at once, since a tool may delete it when its session ends.
    """
    root = _folder(actor, checkout)
    written = write_note(root, checkout.project.now(), text, title)
    if in_main_worktree(root) != root:
        catch_up(checkout)
    return written


def checkpoint(
    actor: Actor, checkout: Checkout, sections: Mapping[str, str], append: bool = False
) -> Written:
    root = _folder(actor, checkout)
    # Before and after, so that the archive keeps what is replaced, and each checkpoint as a revision.
    catch_up(checkout)
    written = write_checkpoint(root, sections, append)
    try:
        with explain_full_disk():
            catch_up(checkout)
    except DiskFullError:
        # Not an error: the agent would write it a second time.
        written["notices"].append("It is in the file, and the hub will store it once its disk has room.")
    return written


def propose(
    actor: Actor, checkout: Checkout, text: str, kind: str, team: bool = False, source: Citation | None = None
) -> Proposal:
    project, sources = checkout.project, []
    actor.require(Role.READER, project)
    if source:
        file = open_file(actor, checkout, source["path"])
        start, end = source["start_line"], source["end_line"]
        sources.append(locate_lines(actor, file.holder or project, file.path, start, end, file.blob.pk))
    saved = propose_entry(actor, Draft(text, TEAM if team else Scope.of(project), kind, sources=sources))
    proposal: Proposal = {"id": saved.entry.pk, "status": str(saved.entry.status), "is_new": saved.is_new}
    if saved.is_new and (clashes := _clashes(actor, project, saved.entry.text)):
        proposal["clashes"] = clashes
    return proposal


def _clashes(actor: Actor, project: Project, text: str) -> list[ClashingEntry]:
    """Compare with this project's entries alone, even for the team: its agent is given no others."""
    from memoryhub.distill.recheck.reach import ActiveMemory  # a hook has no time to compile its patterns

    return [
        {
            "id": clash.entry.pk,
            "relation": str(clash.relation),
            "text": clash.entry.text,
            "message": str(clash),
        }
        for clash in ActiveMemory(actor, [project]).clashes_in(project, text)[:_CLASHES_NAMED]
    ]


def archive_messages(actor: Actor, project: Project, messages: Sequence[Message], title: str = "") -> Written:
    """Keep them as a log of today, in the hub alone: a raw conversation does not belong in a git checkout.

    The content names the file, so a request that is sent again the same day adds nothing.
    """
    actor.require(Role.CURATOR, project)
    data = _transcript(messages, plain_title(title) or "Evicted messages").encode()
    data = scrubber_of([project]).content(data)
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(
            f"Those messages hold over {MAX_FILE_BYTES >> 20} MiB of text. Send fewer at a time."
        )
    path = f"memory/evicted/{project.today()}-{sha256(data)[:12]}.md"
    checkout = register_checkout(MESSAGES_MACHINE, project.slug, "", project)
    [digest] = store_blobs([data])
    store_snapshot(checkout, Snapshot({path: SeenFile(digest)}), known={})
    age_logs(project)
    return {"path": path, "notices": []}


def _transcript(messages: Sequence[Message], title: str) -> str:
    """Write messages out as Markdown. Each message is a quotation, so none can pass for another's."""
    if len(messages) > MAX_ARCHIVED_MESSAGES:
        raise UsageError(f"Send at most {MAX_ARCHIVED_MESSAGES:,} messages at a time.")
    sections = []
    for index, message in enumerate(messages):
        if not isinstance(role := message.get("role", message.get("type")), str):
            raise UsageError(f"messages[{index}] has no role.")
        if text := plain_text(message_text(message)):
            quoted = "".join(f"> {line}\n" if line else ">\n" for line in text.split("\n"))
            sections.append(f"## {one_line(role)[:_ROLE_CHARACTERS] or 'unknown'}\n\n{quoted}")
    if not sections:
        raise UsageError("Those messages hold no text.")
    return "\n".join([f"# {title}\n", *sections])


def _folder(actor: Actor, checkout: Checkout) -> Path:
    actor.require(Role.CURATOR, checkout.project)
    if not checkout.is_local:
        raise HubError(
            f"{checkout.project} has no folder on the hub's machine. "
            "Write on the machine that has one, with `memoryhub mcp`, and sync."
        )
    return checkout.root
