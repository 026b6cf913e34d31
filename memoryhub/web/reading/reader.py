"""One file's content on a page: the reading view or the source view, a few thousand lines at a time."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.http import HttpRequest
from django.utils.safestring import SafeString

from memoryhub.archive.models import Blob, Project
from memoryhub.archive.reading import shown_lines
from memoryhub.core.layout import Markup, markup_of
from memoryhub.core.markup.render import Heading, outline, render_document
from memoryhub.core.text import is_text_but_for_nul
from memoryhub.web.reading.lines import source_lines
from memoryhub.web.reading.mentions import link_mentions

LINES_PER_PAGE = 3000
_MOST_HEADINGS = 150
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


def marked_lines(request: HttpRequest) -> range:
    if not (match := _RANGE.fullmatch(request.GET.get("lines", ""))):
        return range(0)
    start, end = sorted([int(match[1]), int(match[2] or match[1])])
    return range(start, end + 1)


@dataclass
class Reader:
    request: HttpRequest
    project: Project
    path: str
    blob: Blob

    @cached_property
    def lines(self) -> list[str]:
        return shown_lines(self.blob)

    @cached_property
    def marked(self) -> range:
        return marked_lines(self.request)

    @property
    def view(self) -> str:
        return "source" if self.marked or self.request.GET.get("view") == "source" else "read"

    @property
    def is_binary(self) -> bool:
        """Whether the file is not text.

        Waves are kept whole, pictures and all. A text file with a few bad bytes is still shown.
        """
        is_damaged = self.blob.first_undecodable_line is not None
        return is_damaged and markup_of(self.path) is Markup.PLAIN and b"\0" in self.blob.content

    @property
    def has_only_nul(self) -> bool:
        return is_text_but_for_nul(self.blob.content)

    @cached_property
    def page(self) -> "Page[Any]":
        with_mark = max(self.marked.start - 1, 0) // LINES_PER_PAGE + 1
        return Paginator(self.lines, LINES_PER_PAGE).get_page(self.request.GET.get("page", with_mark))

    def parts(self) -> list[tuple[int, int, int]]:
        """Each page's number, first line and last line."""
        return [(page.number, page.start_index(), page.end_index()) for page in self.page.paginator]

    def html(self) -> SafeString:
        first, last = self.page.start_index(), self.page.end_index()
        if self.view == "source":
            which = {name: value for name, value in self.request.GET.items() if name in ("checkout", "seal")}
            return source_lines(self.page.object_list, first, self.marked, query=urlencode(which))
        html = render_document(self.path, self.lines, first, last)
        return link_mentions(self.project, [(self.path, html)])[0]

    @cached_property
    def headings(self) -> list[Heading]:
        """The headings on this page, down to the deepest level at which they still make a short list."""
        first, last = self.page.start_index(), self.page.end_index()
        headings = [each for each in outline(self.path, self.lines) if first <= each.line <= last]
        for depth in (3, 2):
            headings = [each for each in headings if each.level <= depth]
            if len(headings) <= _MOST_HEADINGS // depth:
                break
        return headings[:_MOST_HEADINGS]
