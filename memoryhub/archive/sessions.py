"""Keeps Sessions in step with the documents that tell of them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import Any

from django.db.models import F, Q

from memoryhub.archive.checkout_progress import furthest_checkout
from memoryhub.archive.models import Blob, Checkout, Document, Project, Session, SessionPart
from memoryhub.archive.reading import batches, belonging_to, load_blobs, shown_lines
from memoryhub.core.layout import Tier
from memoryhub.core.secrets import mask_text
from memoryhub.core.text import sha256
from memoryhub.formats.base import SessionText
from memoryhub.formats.kinds import Sessions
from memoryhub.formats.registry import classify, find_sessions

_FACTS = ["label", "date", "type", "title", "score"]
_WORD = re.compile(r"[^\W\d_]{3,}")


def update_sessions(checkout: Checkout, changed: list[Document]) -> set[str]:
    """Read these documents' sessions again. Returns the contents whose entries or sessions that touched."""
    documents = [document for document in changed if document.traits.sessions is not Sessions.NONE]
    fresh = list(_read_parts(checkout, [document for document in documents if not document.absence]))
    former = [
        part
        for batch in batches(document.pk for document in documents)
        for part in SessionPart.objects.filter(document__in=batch, is_current=True)
    ]
    touched = {part.blob_id for part in (*former, *fresh)}
    former, fresh = _carry_over(former, fresh)
    former += _come_back(fresh)
    touched.update(part.blob_id for part in former)
    former = _retire(former, fresh)
    fresh_by_key = defaultdict(list)
    for part in fresh:
        fresh_by_key[part.base_key].append(part)
    for keys in batches(sorted({part.base_key for part in (*former, *fresh)})):
        touched |= _regroup(checkout, keys, [part for key in keys for part in fresh_by_key[key]])
    for batch in batches({part.session_id for part in former} - {part.session_id for part in fresh}):
        Session.objects.filter(pk__in=batch, parts=None).delete()
    return touched


def update_leader(project_id: int) -> bool:
    """Let the furthest checkout lead. True if that is a change: every session is then worked out again."""
    checkout = furthest_checkout(project_id)
    if checkout.is_leading:
        return False
    Checkout.objects.filter(project=project_id).update(is_leading=Q(pk=checkout.pk))
    parts = SessionPart.objects.filter(session__project=project_id)
    for keys in batches(sorted(set(parts.values_list("base_key", flat=True)))):
        _regroup(checkout, keys, [])
    return True


def read_parts_again(project: Project, digests: Collection[str]) -> None:
    """Read the sessions in these contents afresh, since what may be shown of them has changed."""
    parts = SessionPart.objects.filter(session__project=project).select_related("document")
    keys = set()
    for batch in batches(digests, 100):
        holders = defaultdict(list)
        for part in parts.filter(blob__in=batch):
            holders[part.blob_id, part.document.path, part.document.kind].append(part)
        for (digest, path, kind), stored in holders.items():
            lines = shown_lines(Blob.objects.get(pk=digest))
            texts = {text.start: text for text in find_sessions(path, kind, lines)}
            for part in stored:
                keys.add(part.base_key)
                fields = {"title": mask_text(part.title)}
                if text := texts.get(part.start_line):
                    fields = _fields_of(text, lines)
                    keys.add(text.key)
                SessionPart.objects.filter(pk=part.pk).update(**fields)
    for batch in batches(sorted(keys)):
        _regroup(project.leading_checkout(), batch, [])


def _fields_of(text: SessionText, lines: Sequence[str]) -> dict[str, Any]:
    return {
        "start_line": text.start,
        "end_line": text.end,
        "text_hash": sha256("\n".join(lines[text.start - 1 : text.end]).strip().encode()),
        "base_key": text.key,
        "number": text.number,
        "label": text.label,
        "position": text.position,
        **vars(text.facts),
    }


def _read_parts(checkout: Checkout, documents: list[Document]) -> Iterator[SessionPart]:
    holders = defaultdict(list)
    for document in documents:
        holders[document.blob_id].append(document)
    for blob in load_blobs(holders):
        lines = shown_lines(blob)
        for document in holders[blob.pk]:
            for text in find_sessions(document.path, document.kind, lines):
                yield SessionPart(
                    document=document, blob_id=blob.pk, branch=checkout.branch, **_fields_of(text, lines)
                )


def _carry_over(
    former: list[SessionPart], fresh: list[SessionPart]
) -> tuple[list[SessionPart], list[SessionPart]]:
    """Point the parts that have only moved at their new lines, and return the others.

    One more entry then costs a few statements, however many the file holds.
    """
    same = attrgetter("document_id", "base_key", "text_hash", "branch", "position", *_FACTS)
    stored = {same(part): part for part in former}
    shifts: dict[tuple[str, int, int], list[int]] = defaultdict(list)
    others = []
    for part in fresh:
        if twin := stored.pop(same(part), None):
            shifts[part.blob_id, part.start_line - twin.start_line, part.end_line - twin.end_line].append(
                twin.pk
            )
        else:
            others.append(part)
    for (digest, start, end), ids in shifts.items():
        for batch in batches(ids):
            SessionPart.objects.filter(pk__in=batch).update(
                blob=digest, start_line=F("start_line") + start, end_line=F("end_line") + end
            )
    carried = {pk for ids in shifts.values() for pk in ids}
    return [part for part in former if part.pk not in carried], others


def _come_back(fresh: list[SessionPart]) -> list[SessionPart]:
    """Load the parts that left these files earlier and may be among these. A ledger has left most behind."""
    found: dict[int, SessionPart] = {}
    for batch in batches(fresh):
        keys, hashes = {part.base_key for part in batch}, {part.text_hash for part in batch}
        left = SessionPart.objects.filter(document__in={part.document_id for part in batch}, is_current=False)
        found |= {part.pk: part for part in left.filter(Q(base_key__in=keys) | Q(text_hash__in=hashes))}
    return list(found.values())


def _retire(former: list[SessionPart], fresh: list[SessionPart]) -> list[SessionPart]:
    """Drop the parts that were read again or edited. Keep those that left the file, as no longer current.

    Returns the parts that it changed.
    """
    same_text = {(part.document_id, part.text_hash) for part in fresh}
    same_entry = {(part.document_id, part.base_key, part.branch) for part in fresh}
    replaced = {
        part.pk
        for part in former
        if (part.document_id, part.text_hash) in same_text
        or (part.document_id, part.base_key, part.branch) in same_entry
    }
    for batch in batches(replaced):
        SessionPart.objects.filter(pk__in=batch).delete()
    for batch in batches(part.pk for part in former if part.is_current and part.pk not in replaced):
        SessionPart.objects.filter(pk__in=batch).update(is_current=False)
    return [part for part in former if part.is_current or part.pk in replaced]


def _regroup(checkout: Checkout, keys: list[str], fresh: list[SessionPart]) -> set[str]:
    """Work out again the sessions that go by these keys, from all their parts. Returns their contents."""
    stored = belonging_to(SessionPart.objects.all(), "session__project", checkout.project_id)
    by_key = defaultdict(list)
    for part in (*stored.filter(base_key__in=keys).select_related("document").order_by("pk"), *fresh):
        by_key[part.base_key].append(part)
    groups = {
        key if position == 1 else f"{key}.{position}": group
        for key, parts in by_key.items()
        for position, group in enumerate(_tell_apart(parts), 1)
    }
    leader = checkout.project.checkouts.filter(is_leading=True).values_list("pk", flat=True).first()
    sessions = [_session(checkout.project_id, key, parts, leader) for key, parts in groups.items()]
    _keep_cold(checkout.project_id, sessions, groups)
    Session.objects.bulk_create(
        sessions,
        update_conflicts=True,
        unique_fields=["project", "key"],
        update_fields=[*_FACTS, "tier", "position"],
    )
    moved, emptied = [], set()
    for session, parts in zip(sessions, groups.values(), strict=True):
        for part in parts:
            if part.pk and part.session_id != session.pk:
                moved.append(part)
                emptied.add(part.session_id)
            part.session = session
    SessionPart.objects.bulk_create(fresh)
    SessionPart.objects.bulk_update(moved, ["session"])
    Session.objects.filter(pk__in=emptied, parts=None).delete()
    return {part.blob_id for parts in groups.values() for part in parts}


def _tell_apart(parts: list[SessionPart]) -> list[list[SessionPart]]:
    """Two branches may each have a session 76. Files with other names and other text are other sessions."""
    if parts[0].position:
        return _tell_entries_apart(parts)
    groups: list[list[SessionPart]] = []
    others = []
    for part in sorted(parts, key=lambda part: (part.document_id, part.start_line)):
        if not _topic(part):
            others.append(part)
        elif group := next((group for group in groups if any(_same_file(part, one) for one in group)), None):
            group.append(part)
        else:
            groups.append([part])
    if len(groups) < 2:
        return [parts]
    vocabularies = [_words(group) for group in groups]
    for part in others:
        shared = [len(_words([part]) & vocabulary) for vocabulary in vocabularies]
        groups[shared.index(max(shared))].append(part)
    return groups


def _tell_entries_apart(parts: list[SessionPart]) -> list[list[SessionPart]]:
    """A logbook may repeat a heading. If it does not, other text under it is the same entry, edited."""
    if len({(part.document_id, part.blob_id) for part in parts}) == len(parts):
        return [parts]
    by_text = defaultdict(list)
    for part in parts:
        by_text[part.text_hash].append(part)
    # The sealed ones are the older, and are numbered first so that their keys stay.
    return sorted(
        by_text.values(), key=lambda same: min((one.document.wave or "~", one.position) for one in same)
    )


def _same_file(part: SessionPart, other: SessionPart) -> bool:
    return part.text_hash == other.text_hash or _topic(part) == _topic(other)


def _topic(part: SessionPart) -> str:
    return file.topic if (file := classify(part.document.path)) else ""


def _words(parts: Sequence[SessionPart]) -> set[str]:
    texts = [f"{part.title} {_topic(part)}" for part in parts]
    return set(_WORD.findall(" ".join(texts).lower()))


def _session(project_id: int, key: str, parts: list[SessionPart], leader: int | None) -> Session:
    parts = sorted(parts, key=lambda part: _authority(part, leader))
    facts = {name: next(filter(None, (getattr(part, name) for part in parts)), None) for name in _FACTS}
    return Session(
        project_id=project_id,
        key=key,
        number=parts[0].number,
        day=parts[0].document.day,
        position=max(part.position for part in parts),
        tier=_tier(parts, leader),
        date=facts.pop("date"),
        **{name: value or "" for name, value in facts.items()},
    )


def _authority(part: SessionPart, leader: int | None = None) -> tuple[object, ...]:
    """The leading checkout's word counts before another's, which may be behind."""
    document = part.document
    return (
        document.traits.authority,
        not part.is_current,
        document.checkout_id != leader,
        bool(document.wave),
        len(document.path),
    )


def _tier(parts: list[SessionPart], leader: int | None) -> Tier:
    """Find a session's warmest tier. A checkout that has not pulled a rotation does not count."""
    live, waves = defaultdict(set), defaultdict(set)
    for document in (part.document for part in parts if part.is_current):
        live[document.checkout_id].add(document.tier)
        if document.wave:
            waves[document.checkout_id].add(document.wave)
    if not waves:
        return _warmest(set().union(*live.values()), is_sealed=any(part.document.wave for part in parts))
    if leader and leader in waves and all(names <= waves[leader] for names in waves.values()):
        return _warmest(live[leader], is_sealed=True)
    return max((_warmest(live[holder], is_sealed=True) for holder in waves), key=list(Tier).index)


def _warmest(tiers: set[str], is_sealed: bool) -> Tier:
    if Tier.HOT in tiers:
        return Tier.HOT
    return Tier.COLD if (is_sealed or Tier.COLD in tiers) and Tier.WARM not in tiers else Tier.WARM


def _keep_cold(project_id: int, sessions: list[Session], groups: dict[str, list[SessionPart]]) -> None:
    """Keep a sealed session cold when its checkout has gone back to before the rotation."""
    doubtful = []
    for key, parts in groups.items():
        sealed = [part for part in parts if part.document.wave]
        if sealed and not any(part.is_current for part in sealed):
            doubtful.append(key)
    stored = Session.objects.filter(project=project_id, key__in=doubtful, tier=Tier.COLD)
    cold = set(stored.values_list("key", flat=True))
    for session in sessions:
        if session.key in cold:
            session.tier = Tier.COLD


def angles_of(session: Session) -> list[list[SessionPart]]:
    """Each distinct text of a session, as the places that hold it, live before sealed before gone."""
    copies = defaultdict(list)
    for part in sorted(session.parts.select_related("document__checkout"), key=_authority):
        copies[part.text_hash].append(part)
    return list(copies.values())
