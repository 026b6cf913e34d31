"""Cited lines, ready to be shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.safestring import SafeString, mark_safe

from memoryhub.archive.reading import load_blobs, shown_lines
from memoryhub.core.markup.render import render_document
from memoryhub.distill.entries.citations import Lines
from memoryhub.formats.conversation.transcript import read_heading
from memoryhub.formats.registry import classify
from memoryhub.web.conversations.turns import show_excerpt

MAX_LINES = 200

# A file's own text cannot pass for one of these, since it is escaped.
_TEXT_BLOCK = re.compile(r'<(?:li|p|tr|dd) data-lines="(\d+)-(\d+)"')


@dataclass(frozen=True)
class Excerpt:
    lines: Lines
    file_lines: Sequence[str]

    @property
    def text(self) -> str:
        return "\n".join(self.file_lines[self.lines.start - 1 : self._last])

    @property
    def lines_left_out(self) -> int:
        return self.lines.end - self._last

    @property
    def wave(self) -> str:
        return file.wave if (file := classify(self.lines.path)) else ""

    @property
    def conversation_title(self) -> str:
        return (
            heading.title if self.lines.is_conversation and (heading := read_heading(self.file_lines)) else ""
        )

    def html(self, offered: Lines | None = None) -> SafeString:
        """Render the lines. The blocks that hold some of `offered` get the attribute `data-offered`."""
        at = self.lines
        if at.is_conversation and (said := show_excerpt(self.file_lines, at.start, self._last)):
            return said
        html = render_document(at.path, self.file_lines, at.start, self._last, heading_level=3, anchors=False)

        def flagged(tag: re.Match[str]) -> str:
            is_offered = offered and int(tag[1]) <= offered.end and int(tag[2]) >= offered.start
            return f"{tag[0]} data-offered" if is_offered else tag[0]

        return mark_safe(_TEXT_BLOCK.sub(flagged, html))

    @property
    def _last(self) -> int:
        return min(self.lines.end, self.lines.start + MAX_LINES - 1)


def excerpts_of(sources: Sequence[Lines]) -> list[Excerpt]:
    shown = {blob.pk: shown_lines(blob) for blob in load_blobs(lines.blob_id for lines in sources)}
    return [Excerpt(lines, shown[lines.blob_id]) for lines in sources]
