"""One conversation: its page, and what the person who brought it in can do with it."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import RawIOBase
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Conversation, Document, Project, Role
from memoryhub.archive.reading import shown_lines
from memoryhub.conversations import sharing
from memoryhub.conversations.parts import find_conversation, paths_of
from memoryhub.conversations.removing import remove_conversation
from memoryhub.conversations.restoring import RecordFile, record_files
from memoryhub.core.errors import NotFoundError
from memoryhub.formats.conversation.transcript import part_number, part_path, read_sections
from memoryhub.tools.conversations.registry import LABELS
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.conversations.facts import as_shown, conversation_facts
from memoryhub.web.conversations.turns import prompts_in, show_turns
from memoryhub.web.paging import number_in, page_of
from memoryhub.web.reading.lines import source_lines
from memoryhub.web.reading.reader import marked_lines

# The list of a person's turns reads so many parts at a time.
PARTS_A_LIST = 50


def conversation_page(request: HubRequest, project: Project, key: str) -> HttpResponse:
    """Show one part of a transcript, or what the person said in all of them."""
    conversation = _find(request.actor, project, key)
    view = name if (name := request.GET.get("view")) in ("turns", "source") else "read"
    context = _about(request.actor, project, conversation) | {"view": view}
    if view == "turns":
        page = page_of(request, paths_of(conversation), PARTS_A_LIST)
        parts = {part_number(each.path): each for each in _parts(request.actor, project, page.object_list)}
        prompts = [(part, prompts_in(read_sections(shown_lines(parts[part].blob)))) for part in sorted(parts)]
        return render(request, "conversations/turns.html", context | {"page": page, "prompts": prompts})
    page = Paginator(range(conversation.parts), 1).get_page(number_in(request, "part"))
    if not (document := _parts(request.actor, project, [part_path(conversation.path, page.number)]).first()):
        raise NotFoundError(f"{project} has no session {key}.")
    lines, marked = shown_lines(document.blob), marked_lines(request)
    context |= {"page": page, "document": document}
    if view == "source":
        context["source"] = source_lines(lines, 1, marked, query=f"view=source&part={page.number}")
    else:
        sections = read_sections(lines)
        context |= {"turns": show_turns(sections, marked), "prompts": prompts_in(sections)}
    return render(request, "conversations/conversation.html", context)


@project_role(Role.CURATOR)
@require_POST
def share(request: HubRequest, project: Project, key: str) -> HttpResponse:
    conversation = _find_own(request.actor, project, key)
    with as_shown(request, project, lambda: conversation_facts(conversation)):
        sharing.share(request.actor, conversation, True)
    messages.success(request, f"Shared with the members of {project}.")
    return redirect("session", project.slug, conversation.session_key)


@project_role()
@require_POST
def unshare(request: HubRequest, project: Project, key: str) -> HttpResponse:
    conversation = _find_own(request.actor, project, key)
    sharing.share(request.actor, conversation, False)
    messages.success(request, "It is private again.")
    return redirect("session", project.slug, conversation.session_key)


@project_role()
def remove(request: HubRequest, project: Project, key: str) -> HttpResponse:
    conversation = _find_own(request.actor, project, key)
    if request.method != "POST":
        return render(request, "conversations/remove.html", _about(request.actor, project, conversation))
    with as_shown(request, project, lambda: conversation_facts(conversation)):
        remove_conversation(request.actor, conversation)
    messages.success(request, "Removed the conversation for good.")
    return redirect("sessions", project.slug)


@project_role()
@require_safe
def download(request: HubRequest, project: Project, key: str) -> StreamingHttpResponse:
    conversation = _find_own(request.actor, project, key)
    name = content_disposition_header(True, f"{project.slug}-{conversation.session_key}.zip")
    return StreamingHttpResponse(
        _zipped(record_files(request.actor, conversation)),
        content_type="application/zip",
        headers={"Content-Disposition": name},
    )


def _find(actor: Actor, project: Project, key: str) -> Conversation:
    """Find a conversation of this project. One that is private to another is as one that never was."""
    with suppress(NotFoundError):
        conversation = find_conversation(actor, key)
        if conversation.keeper.project_id == project.pk and conversation.parts:
            return conversation
    raise NotFoundError(f"{project} has no session {key}.")


def _find_own(actor: Actor, project: Project, key: str) -> Conversation:
    conversation = _find(actor, project, key)
    sharing.keeper_of(actor, conversation)
    return conversation


def _about(actor: Actor, project: Project, conversation: Conversation) -> dict[str, Any]:
    is_own = conversation.keeper.person_id == actor.person_id
    return {
        "project": project,
        "zone": project.now().tzinfo,
        "conversation": conversation,
        "tool": LABELS[conversation.tool],
        "is_own": is_own,
        "person": "You" if is_own else conversation.keeper.person.username,
        "shown": conversation_facts(conversation) if is_own else None,
    }


def _parts(actor: Actor, project: Project, paths: Iterable[str]) -> QuerySet[Document]:
    """Select parts wherever they are now, since sharing may have just moved them."""
    companions = actor.sources(of=[project]).exclude(parent=None)
    parts = Document.objects.filter(checkout__project__in=companions, path__in=paths)
    return parts.select_related("project", "blob__findings")


class _Outlet(RawIOBase):
    """What a zip is written to. It cannot seek, so the zip never goes back to what has been sent."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _zipped(files: Iterable[RecordFile]) -> Iterator[bytes]:
    """Stream a zip, so that the records, whose secrets are not masked, are never in a file of ours."""
    outlet, now = _Outlet(), timezone.localtime().timetuple()[:6]
    with zipfile.ZipFile(outlet, "w") as archive:
        for path, data in files:
            entry = zipfile.ZipInfo(path, now)
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as member:
                for piece in data:
                    member.write(piece)
                    yield outlet.take()
    yield outlet.take()
