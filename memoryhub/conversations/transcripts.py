"""Adds new turns to conversations' transcripts, with their secrets masked."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, tzinfo
from itertools import accumulate, dropwhile, islice

from memoryhub.archive.blobs import BlobWriter
from memoryhub.archive.companions import Version, companion_of, documents_at, record_versions
from memoryhub.archive.models import Conversation, Keeper, Project, SeenTurn
from memoryhub.archive.reading import load_blobs
from memoryhub.conversations.ageing import is_old
from memoryhub.conversations.parts import holder_id, paths_of
from memoryhub.core.layout import Tier
from memoryhub.core.secrets import find_secrets, mask, mask_text
from memoryhub.core.text import read_lines
from memoryhub.formats.conversation.transcript import (
    Heading,
    Said,
    add_turns,
    first_path,
    part_path,
    read_heading,
)
from memoryhub.formats.registry import CONVERSATION_KIND
from memoryhub.search.rows import insert, rows_by_id
from memoryhub.tools.conversations.base import Turn, Voice
from memoryhub.tools.conversations.registry import LABELS

_TITLE_CHARACTERS = 100
_UNTITLED = "Untitled"
_CARRIAGE_RETURN = re.compile(r"\r\n?")
_YEARS = range(2000, 9000)


def write_turns(
    keeper: Keeper, news: Mapping[Conversation, Sequence[Turn]], titles: Mapping[Conversation, str]
) -> None:
    """Write down the turns that are in no transcript of this person's. The caller saves the rows."""
    zone = keeper.project.now().tzinfo or UTC
    said = _masked(_unseen(keeper, news), zone)
    by_holder = defaultdict(list)
    for conversation in news:
        title = _title(titles[conversation]) or conversation.title or _title_from(said[conversation])
        is_retitled, conversation.title = title != conversation.title, title
        conversation.is_cold = conversation.is_cold if conversation.parts else is_old(conversation)
        # One that cannot be read gets a heading, so that it is listed.
        if said[conversation] or (is_retitled if conversation.parts else conversation.problem):
            by_holder[holder_id(conversation)].append((conversation, is_retitled))
    for person_id, changed in by_holder.items():
        _write(companion_of(keeper.project, person_id), dict(changed), said, zone)


def _write(
    companion: Project,
    retitled: Mapping[Conversation, bool],
    said: Mapping[Conversation, list[Said]],
    zone: tzinfo,
) -> None:
    paths = {path for each, is_retitled in retitled.items() for path in _parts_to_change(each, is_retitled)}
    digests = {document.path: document.blob_id for document in documents_at(companion, paths)}
    texts = {blob.pk: read_lines(blob.content) for blob in load_blobs(digests.values())}
    stored = {path: texts[digest] for path, digest in digests.items()}
    writer, versions = BlobWriter(is_masked=True), {}
    for conversation, is_retitled in retitled.items():
        tier = Tier.COLD if conversation.is_cold else Tier.WARM
        for path, lines in _parts(conversation, is_retitled, said[conversation], stored, zone).items():
            if lines != stored.get(path):
                digest = writer.add("\n".join([*lines, ""]).encode(), digests.get(path))
                # A former title is not worth finding.
                versions[path] = Version(digest, tier, only_grew=True)
    writer.flush()
    record_versions(companion, CONVERSATION_KIND, versions)


def _parts_to_change(conversation: Conversation, is_retitled: bool) -> list[str]:
    paths = paths_of(conversation)
    return paths[-1:] + (paths[:1] if is_retitled else [])


def _parts(
    conversation: Conversation,
    is_retitled: bool,
    turns: list[Said],
    stored: Mapping[str, list[str]],
    zone: tzinfo,
) -> dict[str, list[str]]:
    """Give the lines of each part that may have changed."""
    last = stored.get(part_path(conversation.path, conversation.parts), []) if conversation.parts else []
    heading = read_heading(last) or Heading(
        "", LABELS[conversation.tool], conversation.started_at.astimezone(zone)
    )
    heading = heading._replace(title=conversation.title or _UNTITLED)
    conversation.path = conversation.path or first_path(conversation.session_key, heading.started)
    conversation.turns += sum(turn.voice in (Voice.PERSON, Voice.AGENT) for turn in turns)
    parts = {conversation.path: stored[conversation.path]} if is_retitled and conversation.parts else {}
    for part, lines in add_turns(heading, conversation.parts or 1, last, turns):
        parts[part_path(conversation.path, part)], conversation.parts = lines, part
    if is_retitled:
        parts[conversation.path] = [heading.lines(1)[0], *parts[conversation.path][1:]]
    return parts


def _unseen(keeper: Keeper, news: Mapping[Conversation, Sequence[Turn]]) -> dict[Conversation, list[Turn]]:
    digests = {each: [_digest(each.tool, turn) for turn in turns] for each, turns in news.items()}
    own = set(Keeper.objects.filter(person=keeper.person_id).values_list("pk", flat=True))
    asked = {digest for some in digests.values() for digest in some}
    rows = rows_by_id(SeenTurn, asked, "digest", "keeper_id", by="digest")
    seen = {digest for digest, keeper_id in rows if keeper_id in own}
    insert(SeenTurn, ("keeper_id", "digest"), [(keeper.pk, digest) for digest in sorted(asked - seen)])
    unseen: dict[Conversation, list[Turn]] = {each: [] for each in news}
    for conversation, turns in news.items():
        for turn, digest in zip(turns, digests[conversation], strict=True):
            if digest not in seen:
                seen.add(digest)
                unseen[conversation].append(turn)
    return unseen


def _digest(tool: str, turn: Turn) -> int:
    hashed = hashlib.blake2b(f"{tool} {turn.id}".encode(errors="surrogatepass"), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)


def _masked(news: Mapping[Conversation, list[Turn]], zone: tzinfo) -> dict[Conversation, list[Said]]:
    """Cut turns into lines, and mask them before any mark of ours can hide a key from the rules."""
    said: dict[Conversation, list[Said]] = {}
    for conversation, turns in news.items():
        texts = [(turn, lines) for turn in turns if (lines := _lines_of(turn.text))]
        whole = [line for _, lines in texts for line in (*lines, "")]
        shown = iter(mask(whole, find_secrets(whole)))
        times = _times(conversation, [turn for turn, _ in texts])
        said[conversation] = [
            Said(turn.voice, list(islice(shown, len(lines) + 1))[:-1], at.astimezone(zone))
            for (turn, lines), at in zip(texts, times, strict=True)
        ]
    return said


def _times(conversation: Conversation, turns: Sequence[Turn]) -> list[datetime]:
    """Give each turn its time or else the one before, and the conversation its first and last."""
    given = [turn.at if turn.at and turn.at.tzinfo and turn.at.year in _YEARS else None for turn in turns]
    if not conversation.turns and not conversation.parts and any(given):
        conversation.started_at = conversation.last_at = next(filter(None, given))
    times = list(accumulate(given, lambda before, at: at or before, initial=conversation.last_at))
    conversation.last_at = max(times)
    return times[1:]


def _lines_of(text: str) -> list[str]:
    """Cut a text into the lines that would be read back, without the blank ones around them."""
    lines = read_lines(_CARRIAGE_RETURN.sub("\n", text.rstrip()).encode(errors="replace"))
    return list(dropwhile(lambda line: not line.strip(), lines))


def _title(text: str) -> str:
    words = " ".join(mask_text("\n".join(_lines_of(text)[:5])).split()) if text else ""
    if len(words) <= _TITLE_CHARACTERS:
        return words
    start = words[:_TITLE_CHARACTERS]
    return f"{start.rpartition(' ')[0] or start}…"


def _title_from(turns: Sequence[Said]) -> str:
    return next((_title(turn.lines[0]) for turn in turns if turn.voice is Voice.PERSON), "")
