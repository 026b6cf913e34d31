"""Compares three ways: what the hub wrote into a block, the file, and the entries as they are now."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Document
from memoryhub.archive.reading import shown_lines
from memoryhub.core.entry_traits import EntryKind, Route
from memoryhub.core.found_items import FoundItem
from memoryhub.core.layout import markup_of
from memoryhub.core.memory_block import MemoryBlock, items_in, items_inside, items_outside, lines_inside
from memoryhub.core.memory_items import fingerprint, one_line
from memoryhub.core.statements.parts import split_statement
from memoryhub.distill.entries.rewording import closest_to_each, pair_rewordings
from memoryhub.distill.entries.scope import active_entries, may_curate, may_propose, scope_of
from memoryhub.distill.export.adoption import ever_said, route_of, with_problem
from memoryhub.distill.export.facts import ExportFacts
from memoryhub.distill.export.written import Written, written_lines
from memoryhub.distill.models import MemoryEntry, Status
from memoryhub.distill.review.signals import guess_kind
from memoryhub.folders.memory_export import Publication, shortened
from memoryhub.formats.places import lives_on_instructions

_CHANGED_HERE_TOO = "The entry has changed in the hub too, since that line was written."
_DIFFERS = "The hub has no record of writing this line, so either may be the newer."
_NO_BULLET = "It is not a list item, and may be a remark or the end of the line above."
_NO_STATEMENT = "It is a heading, a comment or other markup, which the block cannot keep."
_BULLET = re.compile(r"\s*(?:[-+•]|[*.]+|[0-9]+[.)])\s")
_MOST_WRAPS = 30


class Action(StrEnum):
    ADD = "add"
    REWORD = "reword"
    # A rewording by someone who may not edit the entry.
    PROPOSE = "propose"
    # To this file from another.
    MOVE = "move"
    RETIRE = "retire"
    # It cannot be taken in, and is only named.
    NONE = "none"


@dataclass(frozen=True)
class Change:
    action: Action
    # What the entry would say afterwards, and where the file has that.
    item: FoundItem | None
    entry: MemoryEntry | None = None
    # Why it is not ticked from the start, or cannot be.
    doubt: str = ""
    # What the hub wrote, if the entry has changed since.
    written: FoundItem | None = None

    @property
    def key(self) -> str:
        return f"line-{self.item.start}" if self.item else f"entry-{self.entry and self.entry.pk}"


def block_changes(
    actor: Actor, document: Document, block: MemoryBlock, publication: Publication
) -> list[Change]:
    """List what was done to a block in its file. Only what is beyond doubt is ticked."""
    return _Comparison(actor, document, block, publication).changes()


class _Comparison:
    def __init__(
        self, actor: Actor, document: Document, block: MemoryBlock, publication: Publication
    ) -> None:
        self.actor, self.document = actor, document
        # Where instructions stand in for MEMORY, each such file has the entries of every route.
        facts, checkout = ExportFacts.of(document.checkout), document.checkout
        takes_all = lives_on_instructions(facts.live_paths[checkout.pk]) and not facts.spares_instructions(
            checkout
        )
        self.routes = set(Route) if takes_all else {route_of(document.path)}
        self.lines, self.markup = shown_lines(document.blob), markup_of(document.path)
        entries = list(active_entries(document.project).prefetch_related("projects"))
        # Where two say the same, the line is that of the first for this file.
        entries.sort(key=lambda entry: entry.route not in self.routes)
        self.active = {fingerprint(entry.text): entry for entry in reversed(entries)}
        written = written_lines(document, block, publication, self.active)
        self.written = {fingerprint(line.item.text): line for line in written}
        self.found = self._rejoined(items_inside(self.lines, self.markup))
        self.items: dict[str, FoundItem] = {}
        for item in self.found:
            self.items.setdefault(fingerprint(item.text), with_problem(item))

    def changes(self) -> list[Change]:
        elsewhere = self._said_elsewhere()
        gone = {mark: line for mark, line in self.written.items() if mark not in self.items}
        moved = [(gone.pop(mark), elsewhere[mark]) for mark in list(gone) if mark in elsewhere]
        # The file and the entry were given the same new wording.
        agreed = {self.active[mark] for mark in self.items if mark in self.active}
        gone = {mark: line for mark, line in gone.items() if line.entry not in agreed}
        known = {*self.written, *self.active}
        new = {mark: item for mark, item in self.items.items() if mark not in known}
        pairs = pair_rewordings(
            {mark: item.text for mark, item in new.items()},
            {mark: line.item.text for mark, line in gone.items()},
        )

        edits = [self._edit(item, gone.pop(pairs[mark])) for mark, item in new.items() if mark in pairs]
        edits += [self._retouch(mark, item) for mark, item in self.items.items() if mark not in new]
        deletions = {mark: self._deletion(line) for mark, line in gone.items()}
        changes = [change for change in (*edits, *deletions.values()) if change]
        unpaired = {mark: item for mark, item in new.items() if mark not in pairs}
        undecided = [mark for mark, change in deletions.items() if not change or change.doubt]
        changes += self._additions(unpaired, undecided, {change.entry for change in changes})
        changes += [
            Change(Action.NONE, None, line.entry, f"It was moved to {place}, and stays an entry.")
            for line, place in moved
            if _is_active(line.entry)
        ]
        changes += self._unread_lines()
        return sorted(changes, key=lambda change: change.item.start if change.item else len(self.lines))

    def _rejoined(self, items: Sequence[FoundItem]) -> list[FoundItem]:
        """Put together the lines of ours that were only wrapped, with no indent."""
        joined = list(items)
        for place in reversed(range(len(joined))):
            whole = joined[place]
            for count, rest in enumerate(joined[place + 1 : place + _MOST_WRAPS], 2):
                if rest.kind or rest.start != whole.end + 1:
                    break
                whole = replace(whole, own_text=f"{whole.own_text} {rest.own_text}", end=rest.end)
                if fingerprint(whole.text) in self.written:
                    joined[place : place + count] = [whole]
                    break
        return joined

    def _said_elsewhere(self) -> dict[str, str]:
        said: dict[str, str] = {}
        checkout = self.document.checkout
        for other in ExportFacts.of(checkout).block_documents[checkout.pk].values():
            is_same = other == self.document
            read = items_outside if is_same else items_in
            for item in read(shown_lines(other.blob), markup_of(other.path)):
                place = f"line {item.start}, outside the block" if is_same else other.path
                said |= dict.fromkeys(map(fingerprint, (item.text, item.own_text)), place)
        return said

    def _retouch(self, mark: str, item: FoundItem) -> Change | None:
        """Handle a line that memory knows, but perhaps under another kind, spelling or file."""
        if line := self.written.get(mark):
            return self._edit(item, line) if _differs(item, line.item.kind, line.item.text) else None
        entry = self.active[mark]
        if entry.route not in self.routes:
            label = entry.get_route_display()
            return self._guarded(
                Change(Action.MOVE, _as_kind(item, entry), entry, f"It is written to {label} now.")
            )
        if _differs(item, entry.kind, entry.text):
            return self._guarded(Change(Action.REWORD, _as_kind(item, entry), entry, _DIFFERS))
        return None

    def _edit(self, item: FoundItem, line: Written) -> Change | None:
        """Merge an edited line with its entry, field by field."""
        base, entry = line
        if not (entry and _is_active(entry)):
            return self._addition(item, f"It rewords “{shortened(base.text)}”, which memory no longer says.")
        is_reworded, is_relabelled = item.text != base.text, item.kind not in (None, base.kind)
        merged = replace(
            item,
            own_text=item.text if is_reworded else entry.text,
            context=(),
            kind=item.kind if is_relabelled else EntryKind(entry.kind),
        )
        if not _differs(merged, entry.kind, entry.text):
            return None
        clashes = (is_reworded and fingerprint(entry.text) != fingerprint(base.text)) or (
            is_relabelled and entry.kind not in (base.kind, item.kind)
        )
        change = Change(Action.REWORD, merged, entry)
        return self._guarded(replace(change, doubt=_CHANGED_HERE_TOO, written=base) if clashes else change)

    def _deletion(self, line: Written) -> Change | None:
        base, entry = line
        if not (entry and _is_active(entry) and entry.route in self.routes):
            return None
        change = Change(Action.RETIRE, None, entry)
        is_changed = fingerprint(entry.text) != fingerprint(base.text) or base.kind not in (None, entry.kind)
        return self._guarded(replace(change, doubt=_CHANGED_HERE_TOO, written=base) if is_changed else change)

    def _additions(
        self, new: dict[str, FoundItem], undecided: Sequence[str], busy: set[MemoryEntry | None]
    ) -> Iterator[Change]:
        """Offer the new lines, ticked only if none can end up beside another wording of itself."""
        busy |= {line.entry for line in self.written.values()} | set(map(self.active.get, self.items))
        texts = {mark: item.text for mark, item in new.items()}
        unwritten = {entry: entry.text for entry in self.active.values() if entry not in busy}
        rewordings = pair_rewordings(texts, unwritten)
        alike = closest_to_each(texts, {entry: entry.text for entry in self.active.values()})
        known = ever_said(self.document.project)
        gaps_before, gaps_after = self._gaps(list(self.written)), self._gaps(list(self.items))
        replaced = {gaps_before[mark]: self.written[mark].item for mark in undecided}
        for mark, item in new.items():
            if entry := rewordings.get(mark):
                yield self._guarded(Change(Action.REWORD, _as_kind(item, entry), entry, _DIFFERS))
            elif mark in known:
                yield self._addition(item, "Memory said this before, or turned it down.")
            elif entry := alike.get(mark):
                yield self._addition(
                    item, f"Agents would get it beside #{entry.pk}, “{shortened(entry.text)}”."
                )
            elif old := replaced.get(gaps_after[mark]):
                yield self._addition(item, f"It stands where “{shortened(old.text)}” did, and may reword it.")
            else:
                yield self._addition(item, "" if self._has_bullet(item) else _NO_BULLET)

    def _addition(self, item: FoundItem, doubt: str) -> Change:
        return self._guarded(
            Change(Action.ADD, replace(item, kind=item.kind or guess_kind(item.text)), None, doubt)
        )

    def _guarded(self, change: Change) -> Change:
        """Allow for a line that cannot be an entry, for the person's rights, and for other projects."""
        if change.item and change.item.problem:
            return replace(change, action=Action.NONE, doubt=change.item.problem)
        if not change.entry:
            return change
        scope = scope_of(change.entry)
        if may_curate(self.actor, scope):
            wider = "" if len(scope.projects) == 1 else "This changes other projects too."
            return replace(change, doubt=f"{change.doubt} {wider}".strip())
        if change.action is Action.REWORD and may_propose(self.actor, scope):
            doubt = f"{change.doubt} You may not change the team's entries, but can propose this."
            return replace(change, action=Action.PROPOSE, doubt=doubt.strip())
        return replace(
            change, action=Action.NONE, doubt="It reaches projects whose memory you may not change."
        )

    def _gaps(self, marks: Sequence[str]) -> dict[str, str]:
        """Give each line the last one above it that is both in the file and in what was written."""
        gaps, above = {}, ""
        for mark in marks:
            gaps[mark] = above
            above = mark if mark in self.written and mark in self.items else above
        return gaps

    def _has_bullet(self, item: FoundItem) -> bool:
        return bool(item.kind) or bool(_BULLET.match(self.lines[item.start - 1]))

    def _unread_lines(self) -> Iterator[Change]:
        read = {number for item in self.found for number in range(item.start, item.end + 1)}
        for number, line in enumerate(lines_inside(self.lines), 1):
            if number not in read and any(map(str.isalnum, line)):
                yield Change(
                    Action.NONE, FoundItem(one_line(line), None, number, number), doubt=_NO_STATEMENT
                )


def _is_active(entry: MemoryEntry | None) -> bool:
    return bool(entry and entry.status == Status.ACTIVE)


def _differs(item: FoundItem, kind: str | None, text: str) -> bool:
    return (item.kind or kind, split_statement(item.text)) != (kind, split_statement(text))


def _as_kind(item: FoundItem, entry: MemoryEntry) -> FoundItem:
    return replace(item, kind=item.kind or EntryKind(entry.kind))
