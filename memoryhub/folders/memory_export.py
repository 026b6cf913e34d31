"""Given a checkout's memory files as they are, what they should be. `export_files` alone touches the disk."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from pathlib import Path

from memoryhub.core.entry_traits import Route
from memoryhub.core.errors import HubError
from memoryhub.core.layout import Markup, markup_of
from memoryhub.core.memory_block import (
    NOTICE,
    MemoryBlock,
    find_block,
    items_outside,
    line_digest,
    without_merge_damage,
    write_block,
)
from memoryhub.core.memory_items import fingerprint, write_item
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.core.secrets import MASK
from memoryhub.core.text import EditableText, count, read_lines
from memoryhub.folders.disk import Outcome, read_file, update_file
from memoryhub.formats.places import (
    block_hosts,
    instructions_for_block,
    lives_on_instructions,
    memory_path,
    opening_of,
)
from memoryhub.formats.registry import classify
from memoryhub.formats.tool_files import AGENTS, CLAUDE, GEMINI

NAMED_CHARACTERS = 80
NAMED_ITEMS = 10


class Hold(StrEnum):
    """Why a file is left as it is."""

    EDITED = "edited"
    FOREIGN = "foreign"
    OTHER_PROJECT = "other-project"
    DAMAGED = "damaged"


@dataclass(frozen=True)
class Item:
    id: int
    kind: str
    text: str
    route: str = Route.MEMORY
    pinned: bool = False
    stated_at: float = 0  # seconds since the epoch


@dataclass(frozen=True)
class Publication:
    """All that a machine needs to export a project's memory. Its fields are plain JSON values."""

    hub: str
    items: Sequence[Item]  # in the order in which they are written
    max_lines: int
    max_bytes: int
    # The hashes of edited or foreign blocks that a person took in or overruled.
    released: Collection[str] = ()
    # The `line_digest` of every line that the project has handed out before. Only those may be dropped.
    published: Collection[str] = ()
    # The files that rotation keeps small. In those, the budget is for the block alone.
    logbooks: Collection[str] = ()
    # Whether the project has, or had, memory files of its own. A folder that lacks them is then no reason
    # to write into its instruction files, which nobody has agreed to and more people may read.
    spares_instructions: bool = False

    def owns(self, line: str) -> bool:
        """Whether a line of a block is one that this project writes, or once wrote."""
        return line_digest(line) in self._known_lines

    @cached_property
    def _known_lines(self) -> set[str]:
        return {*self.published, *self.line_digests(), line_digest(NOTICE)}

    def line_digests(self) -> set[str]:
        """The digests of its items' lines, as either markup writes them."""
        markups = (Markup.MARKDOWN, Markup.ASCIIDOC)
        return {
            line_digest(write_item(one.kind, one.text, markup)) for one in self.items for markup in markups
        }


@dataclass(frozen=True)
class FilePlan:
    path: str
    before: bytes | None
    after: bytes | None
    written: Sequence[Item] = ()
    left_out: Sequence[Item] = ()
    hold: Hold | None = None
    reason: str = ""
    # Whether the text around the block is outside the budget.
    is_block_alone: bool = False

    @property
    def changes(self) -> bool:
        return self.after != self.before

    @property
    def notices(self) -> list[Notice]:
        kind = NoticeKind.BLOCK_HELD if self.hold else NoticeKind.OVER_BUDGET
        return [Notice.about(kind, self.path, warning) for warning in self.warnings]

    @property
    def summary(self) -> list[Notice]:
        """Its notices as at most one, which names no entry."""
        if self.hold:
            why, _, remedy = self.reason.partition("; ")
            message = f"{self.path} gets no new entries: {why}"
            return [Notice.about(NoticeKind.BLOCK_HELD, self.path, message, remedy[:1].upper() + remedy[1:])]
        if not self.left_out:
            return []
        entries = count(len(self.left_out), "entry", "entries")
        message = f"{self.path} {self._trouble}, so agents do not get {entries} from it"
        remedy = (
            "Pin what must stay, retire what no longer holds, or raise the budget in the project's settings"
        )
        if not self.written:
            remedy = "Shorten that text, or raise the budget in the project's settings"
        return [Notice.about(NoticeKind.OVER_BUDGET, self.path, message, remedy)]

    @property
    def warnings(self) -> list[str]:
        if self.hold:
            return [f"{self.path} was left as it is: {self.reason}"]
        names = [f"#{item.id}: {shortened(item.text)}" for item in self.left_out]
        if len(names) > NAMED_ITEMS:
            names[NAMED_ITEMS:] = [f"{len(names) - NAMED_ITEMS:,} more, which the Publish page lists"]
        return [f"{self.path} {self._trouble}; left out {name}" for name in names]

    @property
    def _trouble(self) -> str:
        return "is over its budget" if self.written else "has no room in its budget beside its own text"


@dataclass
class Exported:
    changed: list[str] = field(default_factory=list)
    left_to_pull: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    # Files that could not be read or written. The others were still exported.
    errors: list[str] = field(default_factory=list)
    # False if another try could do more, though neither the entries nor the files change.
    is_settled: bool = True
    # Nothing has changed in the folder or in git since the last run, which left nothing to do.
    is_repeat: bool = False


def route_items(
    items: Iterable[Item], paths: Collection[str], spares_instructions: bool = False
) -> dict[str, list[Item]]:
    """Each file that may hold a block, with its items. Those with none may have a block to empty."""
    by_route = {Route.MEMORY.value: memory_path(paths)}
    for route in (Route.TOOLS, Route.AGENTS):
        spellings = (path for path in sorted(paths) if path.lower() == route.label.lower())
        by_route[route] = next(spellings, route.label)
    files: dict[str, list[Item]] = {
        path: [] for path in (*by_route.values(), *filter(_is_memory_file, paths), *block_hosts(paths))
    }
    if not spares_instructions and lives_on_instructions(paths):
        every = list({fingerprint(item.text): item for item in items}.values())
        return files | {path: list(every) for path in instructions_for_block(paths)}
    for item in items:
        files[by_route[item.route]].append(item)
    return files


def items_by_file(
    publication: Publication, paths: Collection[str], read: Callable[[str], bytes | None]
) -> dict[str, list[Item]]:
    """Route the items to the files that exist or get any, but for what another MEMORY file says by hand."""
    files = route_items(publication.items, paths, publication.spares_instructions)
    main = memory_path(paths)
    for path in filter(_is_memory_file, files.keys() - {main}) if files[main] else ():
        with suppress(HubError):
            files[main] = _not_by_hand(files[main], read_lines(read(path) or b""), markup_of(path))
    _spare_tool_files(files, read)
    return {path: items for path, items in files.items() if items or path in paths}


def _spare_tool_files(files: dict[str, list[Item]], read: Callable[[str], bytes | None]) -> None:
    """Give no block to a file that imports one, and take none from a file that may be a link to AGENTS.md."""
    reached = {AGENTS} if files.get(AGENTS) else set()
    for path in block_hosts(files.keys() - {AGENTS}):
        with suppress(HubError):
            if files[path]:
                if path in (*CLAUDE, GEMINI) and reached.intersection(_imported(path, read(path) or b"")):
                    files[path] = []
                reached.add(path)
            elif AGENTS in reached and read(path) == read(AGENTS):
                del files[path]


def _imported(path: str, content: bytes) -> list[str]:
    from memoryhub.tools.settings.instructions import imports_in

    return [posixpath.normpath(posixpath.join(path, "..", each)) for each in imports_in(read_lines(content))]


def without_aliases(root: Path, paths: Collection[str]) -> frozenset[str]:
    """Leave out each instruction file that is the very file as an earlier one, as a link makes it."""
    hosts = block_hosts(paths)
    first = {os.path.realpath(root / path): path for path in reversed(hosts)}
    return frozenset(paths).difference(set(hosts).difference(first.values()))


def block_paths(paths: Collection[str]) -> list[str]:
    """Those of a checkout's files that may hold a block."""
    return [path for path in route_items((), paths) if path in paths]


def plan_file(path: str, before: bytes | None, items: Sequence[Item], publication: Publication) -> FilePlan:
    from memoryhub.tools.registry import limits_on

    as_it_is = FilePlan(path, before, before)
    if not items and b"memoryhub:" not in (before or b"").replace(b"\0", b""):
        return as_it_is
    try:
        found = EditableText.parse(before or opening_of(path))
        text = replace(found, lines=without_merge_damage(found.lines, publication.hub, publication.owns))
        block = find_block(text.lines)
    except HubError as error:
        return replace(as_it_is, hold=Hold.DAMAGED, reason=str(error))
    if block and (held := hold_on(block, publication)):
        advice = "take it in or overrule it on the project's Publish page"
        return replace(as_it_is, hold=held[0], reason=f"{held[1]}; {advice}")
    if text.first_undecodable_line and not all(item.text.isascii() for item in items):
        reason = f"line {text.first_undecodable_line} is not UTF-8; save the file as UTF-8"
        return replace(as_it_is, hold=Hold.DAMAGED, reason=reason)

    markup = markup_of(path)
    items = _not_by_hand(items, read_lines(text.encode(text.lines)), markup)
    above = text.lines[: block.start - 1] if block else _ending_blank(text)
    below = text.lines[block.end :] if block else []

    def whole_file(item_lines: Sequence[str]) -> list[str]:
        return [
            *above,
            *(line + text.newline for line in write_block(item_lines, publication.hub, markup)),
            *below,
        ]

    line_of = {item: write_item(item.kind, item.text, markup) for item in items}
    # One blank item brings in the block's notice.
    frame = whole_file([""])
    block_alone = frame[len(above) : len(frame) - len(below)]
    budget = partial(_budget, text, publication)
    # In a file that stands in for MEMORY, the instructions are not memory's to pay for.
    stands_in = bool(block_hosts([path])) and (
        path != AGENTS or any(item.route != Route.AGENTS for item in items)
    )
    is_block_alone = stands_in or path in publication.logbooks
    own = budget(block_alone if is_block_alone else frame)
    # Hand-written text takes the place of a pinned entry only where a tool would cut the file.
    limits = limits_on(path, in_workspace=not stands_in)
    cuts = [_Room(limit.size_of, limit.size - limit.size_of("".join(frame))) for limit in limits]
    own += cuts if stands_in else []
    kept = _fit(
        {item: line + text.newline for item, line in line_of.items()}, own, [*budget(block_alone), *cuts]
    )
    written = [item for item in items if item in kept]
    left_out = [item for item in items if item not in kept]
    if not written and not block:
        return replace(as_it_is, left_out=left_out)
    lines = whole_file([line_of[item] for item in written])
    is_same = _says_the_same(found.lines, lines) if block and text == found else False
    return FilePlan(
        path,
        before,
        before if is_same else text.encode(lines),
        written,
        left_out,
        is_block_alone=is_block_alone,
    )


def export_files(
    root: Path, paths: Collection[str], publication: Publication, may_write: Callable[[str], bool]
) -> Exported:
    """Write the block into a checkout with these documents. `may_write` is asked before each change."""
    exported, paths = Exported(), without_aliases(root, paths)
    for path, items in items_by_file(publication, paths, partial(read_file, root)).items():
        try:
            plan, outcome = _export_file(root, path, items, publication, may_write)
        except HubError as error:
            exported.errors.append(str(error))
            exported.is_settled = False
        else:
            exported.changed += outcome.changed
            exported.notices += [*plan.notices, *outcome.notices]
    return exported


def _export_file(
    root: Path, path: str, items: list[Item], publication: Publication, may_write: Callable[[str], bool]
) -> tuple[FilePlan, Outcome]:
    plans: list[FilePlan] = []

    def change(before: bytes | None) -> bytes | None:
        plans.append(plan := plan_file(path, before, items, publication))
        return plan.after if plan.changes and may_write(path) else None

    outcome = update_file(root, path, change)
    return plans[-1], outcome


def hold_on(block: MemoryBlock, publication: Publication) -> tuple[Hold, str] | None:
    """Tell why a block must wait for a person, if it must."""
    if block.actual_hash in publication.released:
        return None
    if block.hub != publication.hub:
        return Hold.FOREIGN, "another hub wrote its memory block"
    if block.is_edited:
        return Hold.EDITED, "its memory block was edited"
    # Redaction signs a block again, and what it leaves of a line need not be what we would write.
    if not all(publication.owns(line) or MASK in line for line in block.body):
        return Hold.OTHER_PROJECT, "its memory block was written for another project"
    return None


def shortened(text: str) -> str:
    return text if len(text) <= NAMED_CHARACTERS else text[: NAMED_CHARACTERS - 1] + "…"


def _not_by_hand(items: Sequence[Item], lines: Sequence[str], markup: Markup) -> list[Item]:
    """Leave out what a file says outside its block, as it does an adopted item."""
    said = {fingerprint(found.text) for found in items_outside(lines, markup) if not found.problem}
    return [item for item in items if fingerprint(item.text) not in said]


def _says_the_same(found: Sequence[str], wanted: Sequence[str]) -> bool:
    """Tell whether a block may stay as a formatter left it, so that the two do not take turns to rewrite it.

    Not if it has lost an escape, which may be all that keeps `@path` from being an import.
    """
    blocks = filter(None, map(find_block, (found, wanted)))
    signatures = {(block.hub, block.signed_hash, block.actual_hash) for block in blocks}
    has, needs = ("".join(lines) for lines in (found, wanted))
    return len(signatures) == 1 and all(has.count(escape) >= needs.count(escape) for escape in ("\\", "++"))


@dataclass(eq=False)
class _Room:
    size_of: Callable[[str], int]
    left: int


def _budget(text: EditableText, publication: Publication, frame: Sequence[str]) -> list[_Room]:
    """Give the lines and bytes that are left beside these lines, one of which is the blank item's."""
    size = publication.max_bytes - len(text.encode(frame)) + len(text.newline.encode(text.codec))
    return [
        _Room(lambda line: 1, publication.max_lines - len(frame) + 1),
        _Room(lambda line: len(line.encode(text.codec)), size),
    ]


def _fit(lines: dict[Item, str], rooms: Sequence[_Room], for_pinned: Sequence[_Room]) -> set[Item]:
    """Choose the items whose lines fit in all of `rooms` or, if pinned, in all of `for_pinned`.

    Pinned items win, then the newest. One that is too long does not keep out a shorter one.
    """
    kept: set[Item] = set()
    for item in sorted(lines, key=lambda item: (item.pinned, item.stated_at, item.id), reverse=True):
        choices = [rooms, for_pinned] if item.pinned else [rooms]
        if any(all(room.size_of(lines[item]) <= room.left for room in choice) for choice in choices):
            kept.add(item)
            for room in {*rooms, *for_pinned}:
                room.left -= room.size_of(lines[item])
    return kept


def _ending_blank(text: EditableText) -> list[str]:
    """The file's lines, followed by a blank one if they do not end in one."""
    lines = list(text.lines)
    if lines and not lines[-1].endswith(("\n", "\r")):
        lines[-1] += text.newline
    return [*lines, text.newline] if lines and lines[-1].strip() else lines


def _is_memory_file(path: str) -> bool:
    return bool((file := classify(path)) and file.kind.is_semantic and not file.wave)
