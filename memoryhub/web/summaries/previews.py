"""A glimpse of each session or working-memory document, for the lists that link to them."""

from collections.abc import Iterable, Sequence

from memoryhub.archive.models import Document, Session, SessionPart
from memoryhub.archive.reading import load_blobs, shown_lines
from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.registry import kinds_that
from memoryhub.formats.working.parse import WorkingMemory, parse_working_memory

_OPENING_CHARACTERS = 160
_FEWEST_WORDS = 4


def with_openings(sessions: Iterable[Session]) -> list[tuple[Session, str]]:
    """Pair each session with the first words of its file, if it has no title.

    Many daily logs have no title. Their first words, as written, tell them apart.
    """
    sessions = list(sessions)
    files = SessionPart.objects.filter(
        session__in=[session for session in sessions if not session.title],
        document__kind__in=kinds_that(lambda kind: kind.is_one_session),
    )
    digests = dict(files.order_by("is_current", "-document__path").values_list("session", "blob"))
    openings = {blob.pk: _opening(shown_lines(blob)) for blob in load_blobs(digests.values())}
    return [(session, openings.get(digests.get(session.pk, ""), "")) for session in sessions]


def with_contents(documents: Iterable[Document]) -> list[tuple[Document, WorkingMemory]]:
    documents = list(documents)
    lines = {blob.pk: shown_lines(blob) for blob in load_blobs(each.blob_id for each in documents)}
    return [(each, parse_working_memory(each.path, lines[each.blob_id])) for each in documents]


def _opening(lines: Sequence[str]) -> str:
    """The first line that says something, past the date that heads the file."""
    texts = [strip_markup(line[: 4 * _OPENING_CHARACTERS].lstrip("#=-*> ")) for line in lines[:30]]
    wordy = (text for text in texts if sum(word.isalpha() for word in text.split()) >= _FEWEST_WORDS)
    return next(wordy, max(texts, key=len, default=""))[:_OPENING_CHARACTERS]
