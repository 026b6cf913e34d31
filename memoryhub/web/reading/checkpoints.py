"""A working-memory document as a reviewer reads it: one checkpoint, and what changed to reach it."""

import re
from dataclasses import dataclass
from html import escape

from django.utils.safestring import SafeString, mark_safe

from memoryhub.archive.models import Document, Revision
from memoryhub.archive.reading import load_blobs, shown_lines
from memoryhub.core.errors import NotFoundError
from memoryhub.core.markup.render import render_document
from memoryhub.formats.working.changes import Change, compare_checkpoints, compare_other_lines
from memoryhub.formats.working.items import Item
from memoryhub.formats.working.parse import Section, WorkingMemory, parse_working_memory
from memoryhub.formats.working.topics import Topic

# What a reviewer must weigh comes first.
_READING_ORDER = [Topic.DECISIONS, Topic.QUESTIONS, Topic.PENDING, Topic.COMPLETED, Topic.FILES]
_MOST_SPANS = 100


@dataclass(frozen=True)
class Checkpoint:
    revision: Revision
    number: int
    total: int
    earlier: Revision | None
    later: Revision | None
    memory: WorkingMemory
    changes: list[Change]
    # The lines outside all items that went, and those that came.
    lines_removed: list[str]
    lines_added: list[str]
    # Two versions that differ only in a secret read the same.
    has_secrets: bool
    # The sections on no known topic, as they were written.
    other_html: list[SafeString]
    lines: list[str]

    @property
    def sections(self) -> list[Section]:
        listed = (each for each in self.memory.sections if _is_listed(each) and each.standing)
        return sorted(listed, key=lambda section: _READING_ORDER.index(section.topic))

    @property
    def withdrawn(self) -> list[Item]:
        listed = filter(_is_listed, self.memory.sections)
        return [item for section in listed for item in section.items if item.withdrawal]

    @property
    def decisions(self) -> int:
        return len(self.memory.items(Topic.DECISIONS))

    @property
    def open_questions(self) -> int:
        return sum(not item.done for item in self.memory.items(Topic.QUESTIONS))


def read_checkpoint(document: Document, revision_id: int | None) -> Checkpoint:
    """Read a checkpoint of a working-memory document, by default the latest."""
    revisions = document.revisions.exclude(blob=None)
    if not (revision := (revisions.filter(pk=revision_id) if revision_id else revisions).first()):
        raise NotFoundError(f"{document.path} has no such checkpoint.")
    before, after = revisions.filter(pk__lt=revision.pk), revisions.filter(pk__gt=revision.pk)
    earlier = before.first()
    digests = [str(each.blob_id) for each in (revision, earlier) if each]
    blobs = list(load_blobs(digests))
    texts = {blob.pk: shown_lines(blob) for blob in blobs}
    memory, *former = (parse_working_memory(document.path, texts[digest]) for digest in digests)
    removed, added = compare_other_lines(former[0], memory) if former else ([], [])
    return Checkpoint(
        revision=revision,
        number=before.count() + 1,
        total=revisions.count(),
        earlier=earlier,
        later=after.last(),
        memory=memory,
        lines=texts[digests[0]],
        changes=compare_checkpoints(former[0], memory) if former else [],
        lines_removed=removed,
        lines_added=added,
        has_secrets=any(blob.secrets for blob in blobs),
        other_html=[
            mark_safe(render_document(document.path, texts[digests[0]], each.start, each.end, anchors=False))
            for each in memory.sections
            if not _is_listed(each) and (each.level or each.items)
        ],
    )


def with_code(text: str, item: Item, lines: list[str]) -> SafeString:
    """Render an item's text, which is plain, with what its lines put in backticks set as code again."""
    spans = filter(str.strip, " ".join(lines[item.start - 1 : item.end]).split("`")[1:-1:2])
    longest_first = sorted({" ".join(span.split()) for span in spans}, key=len, reverse=True)[:_MOST_SPANS]
    if not longest_first:
        return mark_safe(escape(text))
    pieces = list(
        map(escape, re.split(rf"(?<![\w-])({'|'.join(map(re.escape, longest_first))})(?![\w-])", text))
    )
    pieces[1::2] = [f"<code>{piece}</code>" for piece in pieces[1::2]]
    return mark_safe("".join(pieces))


def _is_listed(section: Section) -> bool:
    return section.topic is not Topic.OTHER and bool(section.items)
