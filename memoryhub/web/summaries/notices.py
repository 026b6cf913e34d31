"""Notices on a page: the files that they name become links."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from memoryhub.archive.models import Checkout
from memoryhub.core.notices import MEMORY_STOPPAGES, Notice, NoticeKind
from memoryhub.core.waves import WaveFolder
from memoryhub.web.links import document_url

_CODE = re.compile(r"`([^`]+)`")
# These say what keeps the job from its work, and so stand above everything else.
_ABOUT_THE_JOB = {
    *(NoticeKind.WAITS, NoticeKind.UNCOMMITTED, NoticeKind.FAILED),
    *(NoticeKind.CRON_STOPPED, NoticeKind.PRIMARY_AWAY),
    *MEMORY_STOPPAGES,
}


class ShownNotice(NamedTuple):
    severity: str
    message: SafeString
    remedy: SafeString
    is_about_the_job: bool
    can_be_redacted: bool
    kind: NoticeKind


def show_notices(checkout: Checkout, notices: Iterable[Notice]) -> list[ShownNotice]:
    notices = list(notices)
    named = {place.path for notice in notices for place in notice.places}
    stored = set(checkout.documents.filter(path__in=named).values_list("path", flat=True))
    elsewhere = None if checkout.is_leading else checkout.pk

    def links(notice: Notice) -> Iterator[tuple[str, str]]:
        """Yield the words in a message that name each place, and its address."""
        for place in notice.places:
            if notice.kind is NoticeKind.WAVE_CHANGED:
                yield (name := WaveFolder.at(place.path).name), reverse("wave", args=[checkout.project, name])
            elif place.path in stored:
                url = document_url(checkout.project, place.path, place.line, checkout=elsewhere)
                yield str(place) if str(place) in notice.message else place.path, url

    def linked(notice: Notice) -> SafeString:
        pieces, rest = [], notice.message
        for words, url in links(notice):
            before, label, after = rest.partition(words)
            if label:
                pieces += [with_code(before), format_html('<a href="{}">{}</a>', url, label)]
                rest = after
        return mark_safe("".join([*pieces, with_code(rest)]))

    return [
        ShownNotice(
            one.severity,
            linked(one),
            with_code(one.remedy),
            one.kind in _ABOUT_THE_JOB,
            one.kind in (NoticeKind.SECRET, NoticeKind.REDACTED),
            one.kind,
        )
        for one in notices
    ]


def with_code(text: str) -> SafeString:
    return mark_safe(_CODE.sub(r"<code>\1</code>", escape(text)))
